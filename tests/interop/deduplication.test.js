// Publishing with the attribute tidings-dedup-id.
import assert from 'node:assert/strict';

import grpc from '@grpc/grpc-js';

import { topicName } from './support/api.js';
import { brokerTest } from './support/broker.js';
import {
  addQueueWithDeadLetters,
  consume,
  expectTexts,
  failAttempts,
  tagged,
  updateTopic,
} from './support/features.js';
import { numbered, range } from './support/messages.js';
import { officialClient } from './support/official-client.js';
import { assertStatus, assertStatusForEach } from './support/statuses.js';
import { timed, until } from './support/waiting.js';

const withId = (id, text = id) => tagged(text, { 'tidings-dedup-id': id });
const windowOf = (length) => ({ labels: { 'tidings-dedup-window': length } });

brokerTest("the client's repeat is not stored, and gets the first id", async ({ broker, api }) => {
  const queue = await api.addQueue();
  const topic = officialClient(broker).topic(queue.topic);
  const id = await topic.publishMessage(withId('order-7', 'first'));
  assert.equal(await topic.publishMessage(withId('order-7', 'repeat')), id);

  const [{ message }] = await expectTexts(api, queue.subscription, ['first']);
  assert.deepEqual([message.messageId, message.attributes], [id, withId('order-7').attributes]);
});

brokerTest('repeats within a request leave the other messages alone', async ({ api }) => {
  const { topic, subscription } = await api.addQueue();
  const [a] = await api.publish(topic, [withId('a')]);
  const ids = await api.publish(topic, [withId('b'), withId('a'), 'c', withId('b'), withId('d')]);
  const received = await expectTexts(api, subscription, ['a', 'b', 'c', 'd']);
  const idOf = Object.fromEntries(received.map(({ message }) => [message.data, message.messageId]));
  assert.deepEqual(ids, [idOf.b, a, idOf.c, idOf.b, idOf.d]);
});

brokerTest('publishers that race agree on every id', async ({ broker, api }) => {
  const { topic, subscription } = await api.addQueue();
  const texts = numbered(500);
  const messages = texts.map((text) => withId(text));
  const [ids, ...others] = await Promise.all(
    range(4).map((index) => broker.connect().publish(topic, messages, 10 + index)),
  );
  assert.deepEqual(others, [ids, ids, ids]);
  await expectTexts(api, subscription, texts);
});

brokerTest('an id is remembered after its ack and kill -9', async ({ broker, api }) => {
  const { topic, subscription } = await api.addQueue();
  const [id] = await api.publish(topic, [withId('a')]);
  await consume(api, subscription, ['a']);
  await broker.crashAndRestart();
  assert.equal((await api.publish(topic, [withId('a'), withId('b')]))[0], id);
  await expectTexts(api, subscription, ['b']);
});

brokerTest('ids belong to one topic, not to its name', async ({ api, rpc }) => {
  const first = await api.addQueue();
  await api.publish(first.topic, [withId('a')]);
  await rpc.DeleteTopic({ topic: first.topic });
  const topic = await api.addTopic('orders');
  const subscription = await api.addSubscription('second', topic);
  await api.publish(topic, [withId('a')]);
  await expectTexts(api, subscription, ['a']);
});

brokerTest('an id is free again after the window, which repeats do not extend', async ({ api }) => {
  const { topic, subscription } = await api.addQueue();
  await updateTopic(api, topic, windowOf('1s'));
  const publish = async () => (await api.publish(topic, [withId('a')]))[0];
  const { seconds } = await timed(async () => {
    const first = await publish();
    await until('a new id', async () => (await publish()) !== first);
  });
  assert.ok(seconds >= 1, `the id was free after ${seconds} s`);
  await expectTexts(api, subscription, ['a', 'a']);
});

brokerTest('an empty id, or a window of 0s, de-duplicates nothing', async ({ api }) => {
  const { topic, subscription } = await api.addQueue();
  await api.publish(topic, [withId('', 'empty'), withId('', 'empty'), withId('a')]);
  await updateTopic(api, topic, windowOf('0s'));
  await api.publish(topic, [withId('a'), withId('a')]);
  await expectTexts(api, subscription, ['empty', 'empty', 'a', 'a', 'a']);
});

brokerTest('dead letters are not de-duplicated', async ({ api }) => {
  const { topic, subscription, dead } = await addQueueWithDeadLetters(api);
  await api.publish(dead.topic, [withId('a', 'direct')]);
  await api.publish(topic, [withId('a', 'poison')]);
  await failAttempts(api, subscription, ['poison']);
  await expectTexts(api, dead.subscription, ['direct', 'poison']);
});

brokerTest('the window is a time of at most 31 days', async ({ api }) => {
  const topic = await api.addTopic('orders');
  const setWindow = (length) => updateTopic(api, topic, windowOf(length));
  await assertStatusForEach('OK', setWindow, { minutes: '90m', hours: '1h', 'the most': '31d' });
  await assertStatusForEach('INVALID_ARGUMENT', setWindow, {
    'too long': '32d',
    'no unit': '600',
    negative: '-1s',
    empty: '',
  });
});

brokerTest('an unknown tidings- label is refused, naming the known ones', async ({ api, rpc }) => {
  const labels = { 'tidings-dedupe-window': '1m' };
  await assert.rejects(rpc.CreateTopic({ name: topicName('orders'), labels }), {
    code: grpc.status.INVALID_ARGUMENT,
    details: /tidings-dedupe-window.*known: tidings-dedup-window/,
  });
  const topic = await api.addTopic('orders');
  await assertStatus('INVALID_ARGUMENT', () => api.addSubscription('bar', topic, windowOf('1m')));
});
