// Settling chosen messages, pausing, and previewing a seek.
import assert from 'node:assert/strict';

import { ALL, operatorTest } from './support/extensions.js';
import {
  addQueueWithDeadLetters,
  addSnapshot,
  consume,
  DAY,
  deadLettersTo,
  ENDLESS_BACKOFF,
  EXACTLY_ONCE,
  expectInOrder,
  expectNothing,
  expectTexts,
  failAttempts,
  keyed,
  ORDERED,
  seconds,
  tagged,
  updateTopic,
} from './support/features.js';
import { numbered } from './support/messages.js';
import { restTest } from './support/rest.js';
import { assertStatus, assertStatusForEach } from './support/statuses.js';

const BAD = { filter: 'attributes.kind = "bad"' };
const bad = (text) => tagged(text, { kind: 'bad' });

operatorTest('chosen messages are acked for good, on one subscription', async (context) => {
  const { broker, api, operator } = context;
  const { topic, subscription } = await api.addQueue();
  const other = await api.addSubscription('other', topic);
  const ids = await api.publish(topic, ['a', bad('b'), 'c', bad('d'), 'e'], 2);
  const ack = async (choice, dryRun) =>
    (await operator.AcknowledgeMessages({ subscription, choice, dryRun })).messages;

  assert.deepEqual([await ack(ALL, true), await ack(BAD, true)], [5, 2]);
  assert.equal(await ack(BAD), 2);
  assert.equal(await ack({ messageIds: [ids[4], ids[1], ids[4], '7'] }), 1);
  await broker.crashAndRestart();
  await expectTexts(api, subscription, ['a', 'c']);
  assert.equal(await ack(ALL), 2);
  await broker.crashAndRestart();
  await expectNothing(api, subscription);
  await expectTexts(api, other, ['a', 'b', 'c', 'd', 'e']);

  await assertStatusForEach('INVALID_ARGUMENT', (choice) => ack(choice), {
    'no choice': undefined,
    'two choices': { ...ALL, ...BAD },
    'an id that is no number': { messageIds: ['x'] },
    'too many ids': { messageIds: Array(10_001).fill('1') },
  });
});

for (const [mode, fields] of Object.entries({ 'at least': {}, exactly: EXACTLY_ONCE })) {
  operatorTest(`acking a stuck message frees its key, ${mode} once`, async ({ api, operator }) => {
    const queue = await api.addQueue('orders', { ...ORDERED, ...ENDLESS_BACKOFF, ...fields });
    const { topic, subscription } = queue;
    const [stuck] = await api.publish(topic, keyed('key', ['stuck']));
    await api.nack(subscription, await api.pull(subscription));
    const ids = await api.publish(topic, keyed('key', ['a', 'b', 'c']));
    await expectNothing(api, subscription);
    const ack = (id) =>
      operator.AcknowledgeMessages({ subscription, choice: { messageIds: [id] } });
    await ack(stuck);
    const [a, , c] = await expectInOrder(api, subscription, ['a', 'b', 'c']);

    await ack(ids[1]);
    await api.ack(subscription, [a, c]);
    await api.publish(topic, keyed('key', ['d']));
    await expectTexts(api, subscription, ['d']);
  });
}

operatorTest('chosen messages become dead letters', async ({ api, operator, statistics }) => {
  const { topic, subscription, dead } = await addQueueWithDeadLetters(api);
  const [id] = await api.publish(topic, ['tried']);
  await failAttempts(api, subscription, ['tried'], 1, 2);
  await api.publish(topic, ['good', bad('untried')]);
  const move = (choice, dryRun) => operator.DeadLetterMessages({ subscription, choice, dryRun });
  assert.deepEqual(await move(ALL, true), { messages: 3 });
  assert.deepEqual(await move({ messageIds: [id] }), { messages: 1 });
  assert.deepEqual(await move(BAD), { messages: 1 });

  const letters = await expectInOrder(api, dead.subscription, ['tried', 'untried']);
  assert.deepEqual(
    letters.map(({ message }) => message.attributes.CloudPubSubDeadLetterSourceDeliveryCount),
    ['2', '0'],
  );
  await expectTexts(api, subscription, ['good']);
  assert.equal((await statistics(subscription)).deadLetteredMessages, 2);
});

operatorTest('a dead letter that nothing would keep stays', async ({ api, operator }) => {
  const { topic, subscription: plain } = await api.addQueue();
  const lonely = await api.addSubscription(
    'lonely',
    topic,
    deadLettersTo(await api.addTopic('void')),
  );
  await api.publish(topic, ['a']);
  for (const subscription of [plain, lonely]) {
    await assertStatus('FAILED_PRECONDITION', () =>
      operator.DeadLetterMessages({ subscription, choice: ALL }),
    );
    await expectTexts(api, subscription, ['a']);
  }
});

operatorTest('a paused subscription delivers nothing, after a crash too', async (context) => {
  const { broker, api, operator, statistics } = context;
  const { topic, subscription } = await api.addQueue();
  await api.publish(topic, ['before']);
  const before = await api.pull(subscription);
  await operator.PauseSubscription({ subscription });
  await api.publish(topic, ['during']);
  await api.ack(subscription, before);
  await expectNothing(api, subscription);

  await broker.crashAndRestart();
  const stream = api.stream(subscription);
  await stream.ping();
  const { paused, backlogMessages, outstandingMessages } = await statistics(subscription);
  assert.deepEqual([paused, backlogMessages, outstandingMessages], [true, 1, 0]);
  await operator.ResumeSubscription({ subscription });
  assert.equal((await stream.receive(1)).length, 1);
});

operatorTest('a preview counts what a seek would do, and does nothing', async (context) => {
  const { api, operator } = context;
  const { topic, subscription } = await api.addQueue();
  await updateTopic(api, topic, { messageRetentionDuration: seconds(DAY) });
  const filtered = await api.addSubscription('filtered', topic, BAD);
  await api.publish(topic, [bad('a'), 'b', 'c']);
  await consume(api, filtered, ['a']);
  const received = await expectInOrder(api, subscription, ['a', 'b', 'c']);
  await api.ack(subscription, received.slice(0, 1));
  const snapshot = await addSnapshot(api, 'point', subscription);
  await api.ack(subscription, received.slice(1));
  await api.publish(topic, numbered(4));

  const preview = async (request) => Object.values(await operator.PreviewSeek(request));
  assert.deepEqual(await preview({ subscription, time: seconds(0) }), [3, 0]);
  assert.deepEqual(await preview({ subscription, snapshot }), [2, 0]);
  assert.deepEqual(await preview({ subscription, time: seconds(2 ** 33) }), [0, 4]);
  assert.deepEqual(await preview({ subscription: filtered, time: seconds(0) }), [1, 0]);
  await expectTexts(api, subscription, numbered(4));
});

restTest('every unary extension has a REST route', async ({ api, rest }) => {
  const { topic, subscription } = await addQueueWithDeadLetters(api);
  await api.publish(topic, ['a', bad('b')]);
  const orders = '/subscriptions/orders';
  assert.equal((await rest.get('/topics/orders:peek?pageSize=1')).messages.length, 1);
  const filter = encodeURIComponent(BAD.filter);
  assert.equal((await rest.get(`${orders}:peek?filter=${filter}`)).messages.length, 1);
  const [{ ackId }] = await api.pull(subscription, { maxMessages: 1 });
  await rest.post(`${orders}:giveBack`, { ackIds: [ackId] });
  await failAttempts(api, subscription, ['a', 'b'], 1, 1);
  await rest.post(`${orders}:pause`);
  assert.equal((await rest.get(`${orders}:statistics`)).paused, true);
  await rest.post(`${orders}:resume`);
  assert.deepEqual(await rest.post(`${orders}:deadLetterMessages`, { choice: BAD }), {
    messages: '1',
  });
  assert.deepEqual(await rest.post('/subscriptions/dead:redrive', { choice: ALL }), {
    messages: '1',
  });
  assert.deepEqual(await rest.post(`${orders}:previewSeek`, { time: '2999-01-01T00:00:00Z' }), {
    leavingMessages: '2',
  });
  assert.deepEqual(await rest.post(`${orders}:acknowledgeMessages`, { choice: ALL }), {
    messages: '2',
  });
  assert.equal((await rest.get('/subscriptions:statistics')).statistics.length, 2);
});
