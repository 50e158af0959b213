// Whatever was confirmed survives kill -9.
import assert from 'node:assert/strict';

import grpc from '@grpc/grpc-js';

import { brokerTest } from './support/broker.js';
import { contentsOf, numbered, range, textOf, textsOf } from './support/messages.js';
import { SANITIZED } from './support/settings.js';
import { until } from './support/waiting.js';

brokerTest('creations, updates and deletions survive', async ({ broker, api, rpc }) => {
  const kept = await api.addQueue('kept');
  const deleted = await api.addQueue('deleted');
  await rpc.UpdateTopic({
    topic: { name: kept.topic, labels: { team: 'billing' } },
    updateMask: { paths: ['labels'] },
  });
  await rpc.UpdateSubscription({
    subscription: { name: kept.subscription, ackDeadlineSeconds: 42 },
    updateMask: { paths: ['ack_deadline_seconds'] },
  });
  await rpc.DeleteSubscription({ subscription: deleted.subscription });
  await rpc.DeleteTopic({ topic: deleted.topic });
  await broker.crashAndRestart();

  const { topics } = await rpc.ListTopics({ project: 'projects/shop' });
  assert.deepEqual(
    topics.map(({ name, labels }) => [name, labels]),
    [[kept.topic, { team: 'billing' }]],
  );
  const { subscriptions } = await rpc.ListSubscriptions({ project: 'projects/shop' });
  assert.deepEqual(
    subscriptions.map(({ name, topic, ackDeadlineSeconds }) => [name, topic, ackDeadlineSeconds]),
    [[kept.subscription, kept.topic, 42]],
  );
});

brokerTest(
  'each subscription gets back its unacked messages, unchanged',
  async ({ broker, api }) => {
    const { topic, subscription: busy } = await api.addQueue();
    const idle = await api.addSubscription('idle', topic);
    const messages = numbered(300).map((text) => ({
      data: Buffer.from(text),
      attributes: { text },
    }));
    await api.publish(topic, messages, 7);
    const late = await api.addSubscription('late', topic);
    await api.publish(topic, ['last']);
    const received = await api.pullAll(busy, 301);
    const acked = received.filter((_, index) => index < 50 || index % 3 === 1);
    await api.ack(busy, acked);
    await broker.crashAndRestart();

    const unacked = received.filter((one) => !acked.includes(one));
    assert.deepEqual(contentsOf(await api.pullAll(busy, unacked.length)), contentsOf(unacked));
    assert.deepEqual(contentsOf(await api.pullAll(idle, 301)), contentsOf(received));
    assert.deepEqual(textsOf(await api.pullAll(late, 1)), ['last']);
  },
);

brokerTest('an ack id from before a restart still acks', async ({ broker, api }) => {
  const { topic, subscription } = await api.addQueue();
  await api.publish(topic, ['acked']);
  const old = await api.pullAll(subscription, 1);
  await api.publish(topic, ['unacked']);
  await broker.crashAndRestart();

  await api.ack(subscription, old);
  assert.deepEqual(textsOf(await api.pullAll(subscription, 1)), ['unacked']);
});

brokerTest('a delivery after a restart has a new ack id', async ({ broker, api }) => {
  const { topic, subscription } = await api.addQueue();
  await api.publish(topic, ['tea']);
  const [before] = await api.pullAll(subscription, 1);
  await broker.crashAndRestart();

  const [after] = await api.pullAll(subscription, 1);
  assert.notEqual(after.ackId, before.ackId);
});

brokerTest('message ids are not reused, even when nothing is left', async ({ broker, api }) => {
  const topic = await api.addTopic('orders');
  const ids = [];
  for (let run = 0; run < 3; run++) {
    ids.push(...(await api.publish(topic, numbered(10))));
    await broker.crashAndRestart();
  }
  assert.equal(new Set(ids).size, 30);
});

brokerTest('every second message of millions stays acked', async ({ broker, api }) => {
  const count = SANITIZED ? 100_000 : 2_000_000;
  const { topic, subscription } = await api.addQueue();
  const numberOf = ({ message }) => message.data.readUInt32LE();
  for (let start = 0; start < count; start += 1000) {
    const numbers = Buffer.from(Uint32Array.from(range(1000), (index) => start + index).buffer);
    await api.publish(
      topic,
      range(1000).map((index) => numbers.subarray(4 * index, 4 * index + 4)),
    );
  }
  await api.drain(subscription, count, async (received) => {
    const even = received.filter((one) => numberOf(one) % 2 === 0);
    if (even.length > 0) await api.ack(subscription, even);
  });
  await broker.crashAndRestart();

  const deliveries = new Uint8Array(count);
  await api.drain(subscription, count / 2, (received) => {
    for (const one of received) deliveries[numberOf(one)] += 1;
  });
  assert.equal(
    deliveries.findIndex((times, number) => times !== number % 2),
    -1,
  );
});

// Repeats `step` until the daemon is gone.
async function repeatUntilKilled(step) {
  try {
    for (;;) await step();
  } catch (error) {
    if (error.code !== grpc.status.UNAVAILABLE) throw error;
  }
}

brokerTest('kills in mid-traffic lose no publish and undo no ack', async ({ broker, api }) => {
  const { topic, subscription } = await api.addQueue();
  // Never acked, so it shows in the end all that the topic stored.
  const witness = await api.addSubscription('witness', topic);
  const batchSize = 20;
  const confirmed = new Map(); // Text by message id.
  const ackSent = new Set();
  const ackConfirmed = new Set();
  let batches = 0;

  async function publishBatch() {
    const texts = numbered(batchSize, `${batches++}/`);
    for (const [index, id] of (await api.publish(topic, texts)).entries()) {
      assert.ok(!confirmed.has(id), `id ${id} was given out twice`);
      confirmed.set(id, texts[index]);
    }
  }
  function assertNoneWasAcked(received) {
    assert.deepEqual(
      textsOf(received).filter((text) => ackConfirmed.has(text)),
      [],
    );
  }
  async function ackSome() {
    const received = await api.pull(subscription, { maxMessages: 50 });
    assertNoneWasAcked(received);
    const chosen = received.filter((_, index) => index % 4 !== 3);
    if (chosen.length === 0) return;
    for (const one of chosen) ackSent.add(textOf(one));
    await api.ack(subscription, chosen);
    for (const one of chosen) ackConfirmed.add(textOf(one));
  }

  for (let round = 1; round <= 5; round++) {
    const goal = ackConfirmed.size + 500 * round;
    await Promise.all([
      ...[publishBatch, publishBatch, publishBatch, ackSome, ackSome].map(repeatUntilKilled),
      until('traffic', () => ackConfirmed.size >= goal).then(() => broker.daemon.kill()),
    ]);
    await broker.start();
  }

  // Messages go out oldest first, so one published now marks the end of a backlog.
  await api.publish(topic, ['end']);
  async function pullToEnd(name) {
    const all = [];
    while (!all.some((one) => textOf(one) === 'end')) all.push(...(await api.pullAll(name, 1)));
    return all.filter((one) => textOf(one) !== 'end');
  }
  const stored = await pullToEnd(witness);
  const textById = new Map(stored.map((one) => [one.message.messageId, textOf(one)]));
  assert.equal(textById.size, stored.length);
  for (const [id, text] of confirmed) assert.equal(textById.get(id), text);
  const storedBatches = new Set(stored.map((one) => textOf(one).split('/')[0]));
  assert.equal(stored.length, storedBatches.size * batchSize, 'a request was stored in part');

  const left = await pullToEnd(subscription);
  assertNoneWasAcked(left);
  const accountedFor = new Set([...textsOf(left), ...ackSent]);
  assert.deepEqual(
    textsOf(stored).filter((text) => !accountedFor.has(text)),
    [],
  );
});
