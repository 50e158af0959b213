// Dead-letter topics and the counting of attempts.
import assert from 'node:assert/strict';

import { PROJECT, topicName } from './support/api.js';
import { brokerTest } from './support/broker.js';
import {
  addQueueWithDeadLetters,
  consume,
  DAY,
  deadLettersTo,
  EXACTLY_ONCE,
  expectInOrder,
  expectNothing,
  expectTexts,
  failAttempts,
  keyed,
  MAX_ATTEMPTS,
  ORDERED,
  rewind,
  seconds,
  tagged,
  updateSubscription,
  updateTopic,
} from './support/features.js';
import { numbered, textsOf } from './support/messages.js';
import { assertStatus, assertStatusForEach } from './support/statuses.js';
import { until } from './support/waiting.js';

const countOf = ({ message }) => message.attributes.CloudPubSubDeadLetterSourceDeliveryCount;

// A test that starts with one message, "poison", in a queue with dead letters.
function poisonTest(name, fields, body) {
  brokerTest(name, async ({ broker, api }) => {
    const { topic, subscription, dead } = await addQueueWithDeadLetters(api, fields);
    await api.publish(topic, keyed('key', ['poison']));
    await body({
      broker,
      api,
      topic,
      subscription,
      dead,
      fail: (first, last) => failAttempts(api, subscription, ['poison'], first, last),
      async expectDeadAfter(attempts) {
        const [letter] = await expectTexts(api, dead.subscription, ['poison']);
        assert.equal(countOf(letter), String(attempts));
      },
    });
  });
}

brokerTest('a dead-letter policy has a default and limits, and can be removed', async ({ api }) => {
  const { topic, subscription, dead } = await addQueueWithDeadLetters(api);
  const update = (fields) => updateSubscription(api, subscription, fields);
  const { deadLetterPolicy } = await update(deadLettersTo(dead.topic, 0));
  assert.deepEqual({ deadLetterPolicy }, deadLettersTo(dead.topic, 5));
  await assertStatusForEach('INVALID_ARGUMENT', update, {
    '4 attempts': deadLettersTo(dead.topic, 4),
    '101 attempts': deadLettersTo(dead.topic, 101),
    'a malformed topic': deadLettersTo('dead'),
    'no topic': deadLettersTo(''),
  });
  const missing = deadLettersTo(topicName('missing'));
  await assertStatus('NOT_FOUND', () => update(missing));
  await assertStatus('NOT_FOUND', () => api.addSubscription('other', topic, missing));
  assert.equal((await update({ deadLetterPolicy: {} })).deadLetterPolicy, null);
});

brokerTest('without a policy, delivery_attempt stays 0', async ({ api }) => {
  const { topic, subscription } = await api.addQueue();
  await api.publish(topic, ['a']);
  await failAttempts(api, subscription, ['a'], 0, 0);
  await failAttempts(api, subscription, ['a'], 0, 0);
});

brokerTest('a dead letter keeps its content and says where it came from', async ({ api }) => {
  const { topic, subscription, dead } = await addQueueWithDeadLetters(api);
  const mostAttributes = Object.fromEntries(numbered(100).map((key) => [key, 'value']));
  await api.publish(topic, keyed('key', [tagged('poison', mostAttributes)]));
  const [{ message: source }] = await failAttempts(api, subscription, ['poison']);

  const [{ message }] = await expectTexts(api, dead.subscription, ['poison']);
  const { seconds: whole, nanos } = source.publishTime;
  const published = new Date(Number(whole) * 1000 + Math.floor(nanos / 1e6));
  assert.deepEqual(message.attributes, {
    ...mostAttributes,
    CloudPubSubDeadLetterSourceDeliveryCount: '5',
    CloudPubSubDeadLetterSourceSubscription: 'orders',
    CloudPubSubDeadLetterSourceSubscriptionProject: PROJECT,
    CloudPubSubDeadLetterSourceTopicPublishTime: published.toISOString().replace('Z', '+00:00'),
  });
  assert.equal(message.orderingKey, 'key');
  assert.notEqual(message.messageId, source.messageId);
  await expectNothing(api, subscription);
});

poisonTest('the last expiry moves a message without another pull', {}, async (test) => {
  const { api, subscription } = test;
  await test.fail(1, 4);
  await api.modack(subscription, await expectTexts(api, subscription, ['poison']), 1);
  await test.expectDeadAfter(5);
});

poisonTest('an ack at the last attempt makes no dead letter', {}, async (test) => {
  const { broker, api, subscription, dead } = test;
  await test.fail(1, 4);
  await consume(api, subscription, ['poison']);
  await broker.crashAndRestart();
  await expectNothing(api, subscription);
  await expectNothing(api, dead.subscription);
});

for (const [mode, fields] of Object.entries({
  plain: {},
  ordered: ORDERED,
  'exactly-once': EXACTLY_ONCE,
})) {
  poisonTest(`${mode} attempts are counted exactly across kill -9`, fields, async (test) => {
    for (let attempt = 1; attempt <= MAX_ATTEMPTS; attempt++) {
      await test.broker.crashAndRestart();
      await test.fail(attempt, attempt);
    }
    await test.expectDeadAfter(5);
  });
}

poisonTest('a lease that a crash cuts short is no attempt', {}, async (test) => {
  const { broker, api, subscription } = test;
  await test.fail(1, 2);
  await expectTexts(api, subscription, ['poison']);
  await broker.crashAndRestart();
  await test.fail(3, 5);
  await test.expectDeadAfter(5);
});

brokerTest('kill -9 in the middle of a move loses nothing', async ({ broker, api }) => {
  const { topic, subscription, dead } = await addQueueWithDeadLetters(api);
  const texts = numbered(3000);
  await api.publish(topic, texts);
  await failAttempts(api, subscription, texts);
  await broker.crashAndRestart();

  const moved = new Set(); // A crash may duplicate a dead letter.
  await until('every dead letter', async () => {
    for (const text of textsOf(await api.pull(dead.subscription))) moved.add(text);
    return moved.size === texts.length;
  });
  await expectNothing(api, subscription);
});

poisonTest('a seek starts the count again', {}, async (test) => {
  await test.fail(1, 4);
  await rewind(test.api, test.subscription);
  await test.fail(1, 5);
  await test.expectDeadAfter(5);
});

poisonTest('a lower limit acts at the next failure', {}, async (test) => {
  const { api, subscription, dead } = test;
  await updateSubscription(api, subscription, deadLettersTo(dead.topic, 10));
  await test.fail(1, 6);
  await updateSubscription(api, subscription, deadLettersTo(dead.topic, 5));
  await test.fail(7, 7);
  await test.expectDeadAfter(7);
});

poisonTest(
  'a dead head frees its key, whose other messages lose no attempt',
  ORDERED,
  async (test) => {
    const { api, topic, subscription } = test;
    await api.publish(topic, keyed('key', ['behind']));
    for (let attempt = 1; attempt <= MAX_ATTEMPTS; attempt++) {
      const [head] = await expectInOrder(api, subscription, ['poison', 'behind']);
      await api.nack(subscription, [head]);
    }
    await test.expectDeadAfter(5);
    await failAttempts(api, subscription, ['behind'], 1, 1);
  },
);

poisonTest('a message stays while its dead-letter topic is missing', {}, async (test) => {
  const { api, dead } = test;
  await api.rpc.DeleteSubscription({ subscription: dead.subscription });
  await api.rpc.DeleteTopic({ topic: dead.topic });
  await test.fail(1, 6);
  const held = await expectTexts(api, test.subscription, ['poison']);

  await api.addQueue('dead');
  await api.nack(test.subscription, held);
  await test.expectDeadAfter(7);
});

// Leaves on the dead-letter topic only a subscription that matches nothing, and returns the
// delivery that follows the last attempt.
async function failWithNoKeeper({ broker, api, subscription, dead, fail }) {
  await api.rpc.DeleteSubscription({ subscription: dead.subscription });
  await api.addSubscription('picky', dead.topic, { filter: 'attributes:absent' });
  await fail(1, 5);
  await until('the warning', () => broker.daemon.stderr.includes('Dead letters stay on'));
  return expectTexts(api, subscription, ['poison']);
}

poisonTest('a message stays until a subscription would keep its dead letter', {}, async (test) => {
  const { api, subscription, dead } = test;
  const held = await failWithNoKeeper(test);
  await api.addSubscription('dead', dead.topic, {
    filter: 'attributes.CloudPubSubDeadLetterSourceSubscription = "orders"',
  });
  await api.nack(subscription, held);
  await test.expectDeadAfter(6);
});

poisonTest('topic retention is enough to keep a dead letter', ORDERED, async (test) => {
  const { api, topic, subscription, dead } = test;
  const held = await failWithNoKeeper(test);
  await updateTopic(api, dead.topic, { messageRetentionDuration: seconds(DAY) });
  await api.nack(subscription, held);
  await api.publish(topic, keyed('key', ['next']));
  await expectTexts(api, subscription, ['next']); // So the move is over.

  await rewind(api, await api.addSubscription('dead', dead.topic));
  await test.expectDeadAfter(6);
});
