// Returning dead letters to the subscription that gave them up.
import assert from 'node:assert/strict';

import { PROJECT } from './support/api.js';
import { ALL, operatorTest } from './support/extensions.js';
import {
  addQueueWithDeadLetters,
  addSnapshot,
  consume,
  DAY,
  deadLettersTo,
  expectInOrder,
  expectNothing,
  expectTexts,
  failAttempts,
  keyed,
  ORDERED,
  rewind,
  seconds,
  tagged,
  updateTopic,
} from './support/features.js';
import { numbered } from './support/messages.js';

// A test with a queue that has dead letters, and the steps to give up and to return them.
function redriveTest(name, body, fields) {
  operatorTest(name, async (context) => {
    const queue = await addQueueWithDeadLetters(context.api, fields);
    await body({
      ...context,
      ...queue,
      giveUp: (subscription) => context.operator.DeadLetterMessages({ subscription, choice: ALL }),
      redrive: (request) =>
        context.operator.Redrive({
          subscription: queue.dead.subscription,
          choice: ALL,
          ...request,
        }),
    });
  });
}

redriveTest('a dead letter returns as it was published, with fresh attempts', async (context) => {
  const { broker, api, topic, subscription, dead, redrive } = context;
  const original = { ...tagged('poison', { 'tidings-dedup-id': '1' }), orderingKey: 'key' };
  await api.publish(topic, [original]);
  await failAttempts(api, subscription, ['poison']);
  await expectTexts(api, dead.subscription, ['poison']);
  assert.equal((await redrive({ dryRun: true })).messages, 1);
  assert.equal((await redrive()).messages, 1);

  await broker.crashAndRestart();
  await expectNothing(api, dead.subscription);
  const [{ message, deliveryAttempt }] = await expectTexts(api, subscription, ['poison']);
  assert.deepEqual(
    [{ ...message.attributes }, message.orderingKey, deliveryAttempt],
    [original.attributes, 'key', 1],
  );
});

redriveTest('no other subscription gets it, even by a seek after a crash', async (context) => {
  const { broker, api, topic, subscription, giveUp, redrive } = context;
  await updateTopic(api, topic, { messageRetentionDuration: seconds(DAY) });
  const others = [
    await api.addSubscription('plain', topic),
    await api.addSubscription('filtered', topic, { filter: 'NOT attributes:none' }),
  ];
  const snapshot = await addSnapshot(api, 'start', subscription);
  await api.publish(topic, ['a']);
  await giveUp(subscription);
  await redrive();
  await api.publish(topic, ['b']);
  for (const other of others) await consume(api, other, ['a', 'b']);

  await broker.crashAndRestart();
  for (const other of others) {
    await rewind(api, other);
    await consume(api, other, ['a', 'b']);
    await api.rpc.Seek({ subscription: other, snapshot });
    await consume(api, other, ['a', 'b']);
  }
  await consume(api, subscription, ['a', 'b']);
  await rewind(api, subscription);
  await expectTexts(api, subscription, ['a', 'a', 'b']);
});

redriveTest('each goes to its own source, and a choice narrows them', async (context) => {
  const { api, topic, subscription, dead, giveUp, redrive } = context;
  const elsewhere = await api.addQueue('refunds', {
    ...deadLettersTo(dead.topic),
    filter: 'attributes:kind',
  });
  await api.publish(topic, ['order']);
  await api.publish(elsewhere.topic, [tagged('x', { kind: 'x' }), tagged('y', { kind: 'y' })]);
  await giveUp(subscription);
  await giveUp(elsewhere.subscription);
  await api.rpc.DeleteTopic({ topic: elsewhere.topic });

  await redrive({ choice: { filter: 'attributes.kind = "x"' } });
  await consume(api, elsewhere.subscription, ['x']);
  await redrive({ source: subscription });
  await consume(api, subscription, ['order']);
  await expectNothing(api, elsewhere.subscription);
  await redrive();
  await consume(api, elsewhere.subscription, ['y']);
});

redriveTest(
  'a large backlog returns whole and in order',
  async ({ api, topic, subscription, giveUp, redrive }) => {
    const texts = numbered(20_000);
    await api.publish(topic, keyed('key', texts));
    assert.equal((await giveUp(subscription)).messages, texts.length);
    assert.equal((await redrive()).messages, texts.length);
    await expectInOrder(api, subscription, texts);
  },
  { filter: 'NOT attributes:none' },
);

redriveTest(
  'what has no source, or a forged one, stays',
  async ({ api, topic, subscription, dead, giveUp, redrive }) => {
    const victim = await api.addSubscription('victim', await api.addTopic('payments'));
    const forged = tagged('forged', {
      CloudPubSubDeadLetterSourceSubscription: 'victim',
      CloudPubSubDeadLetterSourceSubscriptionProject: PROJECT,
    });
    const [id] = await api.publish(dead.topic, [forged, 'plain']);
    await api.publish(topic, ['orphan']);
    await giveUp(subscription);
    await api.rpc.DeleteSubscription({ subscription });
    await api.addSubscription('orders', topic, deadLettersTo(dead.topic));

    const { messages, skippedMessages, firstSkipReason } = await redrive();
    assert.deepEqual([messages, skippedMessages], [0, 3]);
    assert.match(firstSkipReason, new RegExp(`${id}: the dead-letter topic of .*victim`));
    await expectNothing(api, victim);
    await expectNothing(api, subscription);
    await expectTexts(api, dead.subscription, ['forged', 'plain', 'orphan']);
  },
  ORDERED,
);
