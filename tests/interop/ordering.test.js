// Ordering keys, without exactly-once delivery.
import assert from 'node:assert/strict';

import { brokerTest } from './support/broker.js';
import {
  expectInOrder,
  expectNothing,
  expectTexts,
  keyed,
  ORDERED,
  textsInOrder,
} from './support/features.js';
import { numbered } from './support/messages.js';
import { until } from './support/waiting.js';

// A test that starts with a, b and c of one key out with a subscriber.
function batchTest(name, body) {
  brokerTest(name, async ({ broker, api }) => {
    const { topic, subscription } = await api.addQueue('orders', ORDERED);
    await api.publish(topic, keyed('key', ['a', 'b', 'c']));
    const batch = await expectInOrder(api, subscription, ['a', 'b', 'c']);
    await body({ broker, api, topic, subscription, batch });
  });
}

batchTest('a key has one batch out at a time', async ({ api, topic, subscription, batch }) => {
  await api.publish(topic, keyed('key', ['d', 'e']));
  await api.ack(subscription, batch.slice(0, 2));
  await expectNothing(api, subscription);
  await api.ack(subscription, batch.slice(2));
  await expectInOrder(api, subscription, ['d', 'e']);
});

batchTest('a key that waits holds up nothing else', async ({ api, topic, subscription }) => {
  await api.publish(topic, keyed('key', ['d']));
  await api.publish(topic, keyed('other', ['other key']));
  await api.publish(topic, ['no key']);
  await expectTexts(api, subscription, ['other key', 'no key']);
});

batchTest('a nack brings back later messages, even acked ones', async (test) => {
  const { api, subscription, batch } = test;
  const [a, b, c] = batch;
  await api.ack(subscription, [a, c]);
  await api.nack(subscription, [b]);
  await expectInOrder(api, subscription, ['b', 'c']);
});

batchTest('an expiry brings back later messages', async ({ api, subscription, batch }) => {
  await api.modack(subscription, batch.slice(0, 1), 1);
  await expectInOrder(api, subscription, ['a', 'b', 'c']);
});

batchTest('acks take effect in any order once all are in', async (test) => {
  const { broker, api, subscription, batch } = test;
  for (const one of batch.reverse()) await api.ack(subscription, [one]);
  await broker.crashAndRestart();
  await expectNothing(api, subscription);
});

batchTest('kill -9 resumes a key at its first unacked message', async (test) => {
  const { broker, api, subscription, batch } = test;
  const [a, , c] = batch;
  await api.ack(subscription, [a, c]);
  await broker.crashAndRestart();
  await expectInOrder(api, subscription, ['b', 'c']);
});

batchTest('a late ack counts only at the head of its key', async ({ api, subscription, batch }) => {
  const [a, , c] = batch;
  await api.nack(subscription, [a]);
  await api.ack(subscription, [a, c]);
  await expectInOrder(api, subscription, ['b', 'c']);
});

brokerTest('without ordering, a key is passed on and holds nothing back', async ({ api }) => {
  const { topic, subscription } = await api.addQueue();
  for (const text of ['a', 'b']) {
    await api.publish(topic, keyed('clé', [text]));
    const [{ message }] = await expectTexts(api, subscription, [text]);
    assert.equal(message.orderingKey, 'clé');
  }
});

brokerTest('every response of a stream says that it is ordered', async ({ api }) => {
  const { topic, subscription } = await api.addQueue('orders', ORDERED);
  const stream = api.stream(subscription);
  await api.publish(topic, keyed('key', ['a']));
  await stream.receive(1);
  await stream.ping();
  for (const { subscriptionProperties } of stream.responses) {
    assert.equal(subscriptionProperties.messageOrderingEnabled, true);
  }
});

brokerTest('competing streams get each key in order, one stream at a time', async ({ api }) => {
  const { topic, subscription } = await api.addQueue('orders', ORDERED);
  const keys = numbered(20, 'key');
  const texts = numbered(100);
  const all = [];
  const holders = new Map(); // The stream that has yet to ack a key's batch.
  const overlaps = [];
  for (const name of ['first', 'second', 'third']) {
    const stream = api.stream(subscription, { maxOutstandingMessages: 25 });
    stream.onMessages = (received) => {
      all.push(...received);
      const held = new Set(received.map(({ message }) => message.orderingKey));
      for (const key of held) {
        if (holders.has(key)) overlaps.push(`${key} on ${holders.get(key)} and ${name}`);
        holders.set(key, name);
      }
      setImmediate(() => {
        for (const key of held) holders.delete(key);
        stream.ack(received);
      });
    };
  }
  await Promise.all(keys.map((key) => api.publish(topic, keyed(key, texts), 7)));

  await until('every message', () => all.length >= keys.length * texts.length && !holders.size);
  assert.deepEqual(overlaps, []);
  for (const key of keys) {
    assert.deepEqual(textsInOrder(all.filter(({ message }) => message.orderingKey === key)), texts);
  }
});
