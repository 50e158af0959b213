// Acks, deadline changes and redelivery, by unary calls.
import assert from 'node:assert/strict';

import { LONG_LEASE_SECONDS } from './support/api.js';
import { brokerTest } from './support/broker.js';
import { ackIdsOf, contentsOf, textsOf } from './support/messages.js';
import { assertStatusForEach } from './support/statuses.js';
import { timed } from './support/waiting.js';

// Makes a queue, and returns it with one lease for each text.
async function lease(api, ...texts) {
  const { topic, subscription } = await api.addQueue();
  const leases = [];
  for (const text of texts) {
    await api.publish(topic, [text]);
    leases.push(...(await api.pullAll(subscription, 1)));
  }
  return { topic, subscription, leases };
}

brokerTest('a nacked message comes back the same, under a new ack id', async ({ api }) => {
  const { subscription, leases } = await lease(api, 'tea');
  await api.modack(subscription, leases, 0);

  const again = await api.pullAll(subscription, 1);
  assert.deepEqual(contentsOf(again), contentsOf(leases));
  assert.notEqual(again[0].ackId, leases[0].ackId);
  assert.match(again[0].ackId, /^[!-~]{1,164}$/);
});

brokerTest('a message returns at its deadline, unless acked or extended', async ({ api }) => {
  const { subscription, leases } = await lease(api, 'acked', 'extended', 'forgotten');
  const [acked, extended, forgotten] = leases;
  await api.modack(subscription, [acked, extended], 2);
  await api.ack(subscription, [acked]);
  await api.modack(subscription, [extended], LONG_LEASE_SECONDS);

  const { result, seconds } = await timed(async () => {
    await api.modack(subscription, [forgotten], 2);
    return api.pullAll(subscription, 1);
  });
  assert.deepEqual(textsOf(result), ['forgotten']);
  assert.ok(seconds >= 2 && seconds < 8, `${seconds} s`);
});

// Slow by nature: ten seconds is the shortest deadline that can be configured.
brokerTest("a lease lasts the subscription's deadline, or the stream's", async ({ api, rpc }) => {
  const topic = await api.addTopic('orders');
  const pulled = await api.addSubscription('pulled', topic);
  await rpc.UpdateSubscription({
    subscription: { name: pulled, ackDeadlineSeconds: 10 },
    updateMask: { paths: ['ack_deadline_seconds'] },
  });
  const fixed = api.stream(await api.addSubscription('fixed', topic), {
    streamAckDeadlineSeconds: 10,
  });
  const updated = api.stream(await api.addSubscription('updated', topic));
  updated.send({ streamAckDeadlineSeconds: 10 });
  await Promise.all([fixed.ping(), updated.ping()]);

  const pullTwice = async () => [await api.pull(pulled), await api.pull(pulled)].flat();
  const redeliveries = [pullTwice, () => fixed.receive(2), () => updated.receive(2)].map(timed);
  await api.publish(topic, ['tea']);
  for (const { result, seconds } of await Promise.all(redeliveries)) {
    assert.deepEqual(textsOf(result), ['tea', 'tea']);
    assert.ok(seconds >= 10 && seconds < 16, `${seconds} s`);
  }
});

brokerTest('an ack works from any connection, late, and twice', async ({ broker, api }) => {
  const { subscription, leases } = await lease(api, 'late', 'unacked');
  await api.modack(subscription, leases, 0);
  const redelivered = await api.pullAll(subscription, 2);

  const other = broker.connect();
  await other.ack(subscription, [leases[0], leases[0]]);
  await other.ack(subscription, [leases[0]]);

  await api.modack(subscription, redelivered, 0);
  assert.deepEqual(textsOf(await api.pullAll(subscription, 1)), ['unacked']);
});

brokerTest('an ack takes back a message that is waiting to be redelivered', async ({ api }) => {
  const { subscription, leases } = await lease(api, 'late', 'unacked');
  await api.modack(subscription, leases, 0);
  await api.ack(subscription, [leases[0]]);
  assert.deepEqual(textsOf(await api.pullAll(subscription, 1)), ['unacked']);
});

brokerTest('a modack on a lease that has ended does nothing', async ({ api }) => {
  const { subscription, leases } = await lease(api, 'tea');
  await api.modack(subscription, leases, 0);
  await api.modack(subscription, leases, LONG_LEASE_SECONDS);
  assert.deepEqual(textsOf(await api.pullAll(subscription, 1)), ['tea']);

  await api.modack(subscription, leases, 0);
  assert.deepEqual(await api.pullNow(subscription), []);
});

brokerTest('bad acks and modacks are refused', async ({ api, rpc }) => {
  const { topic, subscription, leases } = await lease(api, 'tea');
  const [id] = ackIdsOf(leases);
  const sibling = await api.addSubscription('sibling', topic);
  await api.publish(topic, ['coffee']);
  const badIds = {
    'no ids': [],
    'an empty id': [''],
    'a malformed id after a good one': [id, 'not an ack id'],
    "another subscription's id": ackIdsOf(await api.pullAll(sibling, 1)),
    'over 512 KiB': Array(Math.ceil(524_288 / id.length)).fill(id),
  };
  for (const call of [rpc.Acknowledge, rpc.ModifyAckDeadline]) {
    await assertStatusForEach(
      'INVALID_ARGUMENT',
      (ackIds) => call({ subscription, ackIds }),
      badIds,
    );
  }
  const modack = (seconds) => api.modack(subscription, leases, seconds);
  await assertStatusForEach('INVALID_ARGUMENT', modack, { negative: -1, 'over 600': 601 });

  await modack(0);
  assert.deepEqual(textsOf(await api.pullAll(subscription, 2)), ['coffee', 'tea']);
});
