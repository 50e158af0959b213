// Exactly-once delivery on the wire.
import assert from 'node:assert/strict';

import { assertRefused, INVALID, UNORDERED } from './support/ack-refusals.js';
import { subscriptionName } from './support/api.js';
import { brokerTest } from './support/broker.js';
import {
  EXACTLY_ONCE,
  expectInOrder,
  expectNothing,
  expectTexts,
  keyed,
  ORDERED,
  RETAINS_ACKED,
  rewind,
  updateSubscription,
} from './support/features.js';
import { ackIdsOf, numbered, textsOf } from './support/messages.js';

// A test that starts with a and b, which share a key, out with a subscriber.
function pairTest(name, fields, body) {
  brokerTest(name, async ({ broker, api }) => {
    const { topic, subscription } = await api.addQueue('orders', { ...EXACTLY_ONCE, ...fields });
    await api.publish(topic, keyed('key', ['a', 'b']));
    const [a, b] = await expectInOrder(api, subscription, ['a', 'b']);
    await body({ broker, api, subscription, a, b });
  });
}

// Checks that no message is unacked, whether it is leased or not.
async function expectAllAcked(api, subscription) {
  await rewind(api, subscription);
  await expectNothing(api, subscription);
}

brokerTest('exactly-once makes the default ack deadline 60 s', async ({ api, rpc }) => {
  const topic = await api.addTopic('orders');
  const name = subscriptionName('billing');
  const created = await rpc.CreateSubscription({ name, topic, ...EXACTLY_ONCE });
  assert.equal(created.ackDeadlineSeconds, 60);
});

pairTest('only the newest id of a message works', {}, async ({ api, subscription, a }) => {
  await api.nack(subscription, [a]);
  await assertRefused(api.ack(subscription, [a]), INVALID, [a]);
  const again = await expectTexts(api, subscription, ['a']);
  await assertRefused(api.modack(subscription, [a], 60), INVALID, [a]);
  await assertRefused(api.nack(subscription, [a]), INVALID, [a]);
  await api.ack(subscription, again);
  await assertRefused(api.ack(subscription, [a]), INVALID, [a]);
});

pairTest('an id dies at its deadline, and the rest of its call counts', {}, async (test) => {
  const { api, subscription, a, b } = test;
  await api.modack(subscription, [a], 1);
  const again = await expectTexts(api, subscription, ['a']);
  await assertRefused(api.ack(subscription, [a, b]), INVALID, [a]);
  await api.ack(subscription, again);
  await expectAllAcked(api, subscription);
});

pairTest('the ack that counted can be repeated, also after kill -9', {}, async (test) => {
  const { broker, api, subscription, a, b } = test;
  await api.nack(subscription, [a]);
  const winners = [b, ...(await expectTexts(api, subscription, ['a']))];
  await api.ack(subscription, winners);
  await api.ack(subscription, winners);

  await broker.crashAndRestart();
  await api.ack(subscription, winners);
  await api.modack(subscription, winners, 60);
  await api.nack(subscription, winners);
  await assertRefused(api.ack(subscription, [a]), INVALID, [a]);
  await expectAllAcked(api, subscription);
});

pairTest('leases and their deadlines survive kill -9', {}, async (test) => {
  const { broker, api, subscription, a, b } = test;
  await api.modack(subscription, [a], 1);
  await broker.crashAndRestart();
  await expectTexts(api, subscription, ['a']);
  await assertRefused(api.ack(subscription, [a, b]), INVALID, [a]);
});

pairTest('a seek brings back acked messages and ends older ids', RETAINS_ACKED, async (test) => {
  const { api, subscription, a, b } = test;
  await api.ack(subscription, [a]);
  await rewind(api, subscription);
  await assertRefused(api.ack(subscription, [a, b]), INVALID, [a, b]);
  await expectTexts(api, subscription, ['a', 'b']);
});

brokerTest('a refusal lists every id, however many', async ({ broker, api }) => {
  const { topic, subscription } = await api.addQueue('orders', EXACTLY_ONCE);
  const texts = numbered(500);
  await api.publish(topic, texts);
  const received = await expectTexts(api, subscription, texts);
  await api.nack(subscription, received);
  await assertRefused(broker.connect().ack(subscription, received), INVALID, received);
});

pairTest('an ack ahead of its turn is refused for now', ORDERED, async (test) => {
  const { broker, api, subscription, a, b } = test;
  await assertRefused(api.ack(subscription, [b]), UNORDERED, [b]);
  await broker.crashAndRestart();
  await expectNothing(api, subscription);
  await assertRefused(api.ack(subscription, [b]), UNORDERED, [b]);
  await api.ack(subscription, [a]);
  await api.ack(subscription, [b]);
  await expectAllAcked(api, subscription);
});

pairTest('the ids of one call may come in any order', ORDERED, async (test) => {
  const { api, subscription, a, b } = test;
  await api.ack(subscription, [b, a]);
  await expectAllAcked(api, subscription);
});

pairTest('a message behind a nack returns once its holder is refused', ORDERED, async (test) => {
  const { api, subscription, a, b } = test;
  await api.nack(subscription, [a]);
  await api.ack(subscription, await expectTexts(api, subscription, ['a']));
  await expectNothing(api, subscription);
  await assertRefused(api.ack(subscription, [b]), INVALID, [b]);
  await expectTexts(api, subscription, ['b']);
});

pairTest(
  "turning exactly-once off ends an ordered subscription's leases",
  ORDERED,
  async (test) => {
    const { api, subscription } = test;
    await updateSubscription(api, subscription, { enableExactlyOnceDelivery: false });
    await expectInOrder(api, subscription, ['a', 'b']);
  },
);

// Runs `send`, and returns the lists of ids in the next confirmation of the given kind.
async function confirmationOf(stream, kind, send) {
  const start = stream.responses.length;
  const find = () => stream.responses.slice(start).find((response) => response[kind]);
  send();
  await stream.waitFor(kind, find);
  return find()[kind].toJSON();
}

pairTest('a stream confirms the acks and modacks sent on it', ORDERED, async (test) => {
  const { api, subscription, a, b } = test;
  const stream = api.stream(subscription);
  const ack = (...some) =>
    confirmationOf(stream, 'acknowledgeConfirmation', () => stream.ack(some));
  const modack = (one, deadline) =>
    confirmationOf(stream, 'modifyAckDeadlineConfirmation', () => stream.modack([one], deadline));

  assert.deepEqual(await ack(b), { unorderedAckIds: [b.ackId] });
  assert.deepEqual(await modack(b, 0), { ackIds: [b.ackId] });
  assert.deepEqual(await modack(b, 60), { invalidAckIds: [b.ackId] });
  assert.deepEqual(await ack(a, b), { ackIds: [a.ackId], invalidAckIds: [b.ackId] });
  assert.deepEqual(textsOf(await stream.receive(1)), ['b']);
  await stream.ping();
  for (const { subscriptionProperties } of stream.responses) {
    assert.equal(subscriptionProperties.exactlyOnceDeliveryEnabled, true);
  }
});

brokerTest('an open stream learns that exactly-once was turned on', async ({ api }) => {
  const { topic, subscription } = await api.addQueue();
  const stream = api.stream(subscription);
  await stream.ping();
  await updateSubscription(api, subscription, EXACTLY_ONCE);
  await api.publish(topic, ['a']);
  await stream.receive(1);
  assert.deepEqual(
    stream.responses.map((response) => response.subscriptionProperties.exactlyOnceDeliveryEnabled),
    [false, true],
  );
});

for (const [route, nack] of Object.entries({
  'by a call': ({ api, subscription }, received) => api.nack(subscription, received),
  'on the stream': ({ stream }, received) => stream.modack(received, 0),
})) {
  brokerTest(
    `a stream with room for one message goes on after a nack ${route}`,
    async ({ api }) => {
      const { topic, subscription } = await api.addQueue('orders', EXACTLY_ONCE);
      await api.publish(topic, ['a', 'b']);
      const stream = api.stream(subscription, { maxOutstandingMessages: 1 });
      await nack({ api, subscription, stream }, await stream.receive(1));
      stream.ack((await stream.receive(2)).slice(1));
      const received = await stream.receive(3);
      assert.deepEqual(textsOf(received), ['a', 'a', 'b']);
      assert.equal(new Set(ackIdsOf(received)).size, 3);
    },
  );
}

brokerTest('a stream with room for one message goes on after a nack on it', async ({ api }) => {
  const { topic, subscription } = await api.addQueue('orders', EXACTLY_ONCE);
  await api.publish(topic, ['a', 'b']);
  const stream = api.stream(subscription, { maxOutstandingMessages: 1 });
  stream.modack(await stream.receive(1), 0);
  assert.equal((await stream.receive(2)).length, 2);
});
