// Seeking to a time.
import assert from 'node:assert/strict';

import { brokerTest } from './support/broker.js';
import {
  consume,
  DAY,
  expectInOrder,
  expectNothing,
  expectTexts,
  keyed,
  ORDERED,
  purge,
  RETAINS_ACKED,
  rewind,
  seconds,
  seekToTime,
  updateSubscription,
  updateTopic,
} from './support/features.js';
import { numbered, textsOf } from './support/messages.js';
import { listen, officialClient } from './support/official-client.js';
import { assertStatusForEach } from './support/statuses.js';
import { until } from './support/waiting.js';

const TOPIC_RETENTION = { messageRetentionDuration: seconds(DAY) };

brokerTest('a seek splits the messages at its time, which counts as later', async (test) => {
  const { broker, api } = test;
  const { topic, subscription } = await api.addQueue('orders', RETAINS_ACKED);
  await api.publish(topic, ['a', 'b', 'c'], 1);
  const [, b, c] = await expectInOrder(api, subscription, ['a', 'b', 'c']);
  await api.ack(subscription, [b, c]);

  const time = b.message.publishTime;
  await seekToTime(api, subscription, time);
  await broker.crashAndRestart();
  await expectTexts(api, subscription, ['b', 'c']);
  await seekToTime(api, subscription, { seconds: time.seconds, nanos: time.nanos + 1 });
  await expectTexts(api, subscription, ['c']);
  await rewind(api, subscription);
  await expectTexts(api, subscription, ['a', 'b', 'c']);
});

brokerTest('a seek to the future purges, and later messages arrive', async ({ broker, api }) => {
  const { topic, subscription } = await api.addQueue();
  await api.publish(topic, ['leased']);
  await expectTexts(api, subscription, ['leased']);
  await api.publish(topic, ['waiting']);
  await purge(api, subscription);
  await api.publish(topic, ['later']);
  await broker.crashAndRestart();
  await expectTexts(api, subscription, ['later']);
});

brokerTest('only what a subscription retains comes back, whatever others keep', async ({ api }) => {
  const { topic, subscription } = await api.addQueue();
  await api.addSubscription('archive', topic, RETAINS_ACKED);
  await api.publish(topic, ['forgotten']);
  await consume(api, subscription, ['forgotten']);
  await updateSubscription(api, subscription, RETAINS_ACKED);
  await api.publish(topic, ['retained']);
  await consume(api, subscription, ['retained']);
  await rewind(api, subscription);
  await consume(api, subscription, ['retained']);

  await updateSubscription(api, subscription, { retainAckedMessages: false });
  await rewind(api, subscription);
  await expectNothing(api, subscription);
});

brokerTest('topic retention serves a later subscription', async ({ broker, api }) => {
  const topic = await api.addTopic('orders');
  await api.publish(topic, ['lost']);
  await updateTopic(api, topic, TOPIC_RETENTION);
  await api.publish(topic, ['kept']);
  await broker.crashAndRestart();

  const subscription = await api.addSubscription('late', topic);
  await expectNothing(api, subscription);
  for (let round = 0; round < 2; round++) {
    await rewind(api, subscription);
    await consume(api, subscription, ['kept']);
  }
  await updateTopic(api, topic, { messageRetentionDuration: undefined });
  await rewind(api, subscription);
  await expectNothing(api, subscription);
});

brokerTest('a seek ends the leases of a full stream and leaves it open', async ({ api }) => {
  const { topic, subscription } = await api.addQueue();
  await api.publish(topic, ['a', 'b']);
  const stream = api.stream(subscription, { maxOutstandingMessages: 2 });
  const before = await stream.receive(2);
  await rewind(api, subscription);
  const after = (await stream.receive(4)).slice(2);
  assert.deepEqual(textsOf(after), ['a', 'b']);

  await api.ack(subscription, before); // Accepted, and ignored.
  await api.nack(subscription, after);
  assert.deepEqual(textsOf((await stream.receive(6)).slice(4)), ['a', 'b']);
});

brokerTest('a replay keeps each key in order', async ({ api }) => {
  const { topic, subscription } = await api.addQueue('orders', { ...ORDERED, ...RETAINS_ACKED });
  const texts = numbered(50);
  await api.publish(topic, keyed('key', texts), 10);
  const received = await expectInOrder(api, subscription, texts);
  await api.ack(subscription, received.slice(0, 25));
  await rewind(api, subscription);
  await expectInOrder(api, subscription, texts);
});

brokerTest('the client replays to a date while it listens', async ({ broker, api }) => {
  const queue = await api.addQueue('orders', RETAINS_ACKED);
  const subscription = officialClient(broker).subscription(queue.subscription);
  const heard = listen(broker, subscription);
  const ids = await api.publish(queue.topic, numbered(20));
  await until('the messages', () => heard.messages.length >= 20);

  await subscription.seek(new Date(0));
  await until('the replay', () => heard.messages.length >= 40);
  assert.deepEqual(heard.messages.map(({ id }) => id).sort(), [...ids, ...ids].sort());
  assert.deepEqual(heard.errors, []);
});

brokerTest('a seek needs a well-formed target', async ({ api, rpc }) => {
  const { subscription } = await api.addQueue();
  await assertStatusForEach('INVALID_ARGUMENT', (target) => rpc.Seek({ subscription, ...target }), {
    'no target': {},
    'a malformed snapshot': { snapshot: 'before-release' },
    'negative nanoseconds': { time: { seconds: 1, nanos: -1 } },
  });
});
