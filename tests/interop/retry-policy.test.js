// The wait before a failed message is delivered again.
import assert from 'node:assert/strict';

import { brokerTest } from './support/broker.js';
import {
  backoff,
  consume,
  ENDLESS_BACKOFF,
  expectInOrder,
  expectNothing,
  expectTexts,
  keyed,
  ORDERED,
  rewind,
  seconds,
  updateSubscription,
} from './support/features.js';
import { assertStatusForEach } from './support/statuses.js';
import { timed } from './support/waiting.js';

brokerTest('a retry policy has defaults and limits, and can be removed', async ({ api }) => {
  const { subscription } = await api.addQueue();
  const update = (fields) => updateSubscription(api, subscription, fields);
  assert.deepEqual((await update({ retryPolicy: {} })).retryPolicy, backoff(10, 600).retryPolicy);
  assert.deepEqual((await update(backoff(0, 0))).retryPolicy, backoff(0, 0).retryPolicy);
  await assertStatusForEach('INVALID_ARGUMENT', update, {
    'a negative minimum': backoff(-1, 10),
    'a maximum over 600 s': backoff(10, 601),
    'a minimum over the maximum': backoff(11, 10),
    'a maximum under the default minimum': { retryPolicy: { maximumBackoff: seconds(9) } },
  });
  assert.equal((await update({ retryPolicy: undefined })).retryPolicy, null);
});

brokerTest('the wait doubles with each failure, up to the maximum', async ({ api }) => {
  // Without the maximum, the waits would add up to minutes.
  const waits = [0.025, 0.05, ...Array(12).fill(0.1)];
  const { topic, subscription } = await api.addQueue('orders', backoff(0.025, 0.1));
  await api.publish(topic, ['a']);
  let received = await expectTexts(api, subscription, ['a']);
  for (const wait of waits) {
    const retry = await timed(async () => {
      await api.nack(subscription, received);
      received = await expectTexts(api, subscription, ['a']);
    });
    assert.ok(retry.seconds >= wait, `it came after ${retry.seconds} s, not ${wait} s`);
  }
});

brokerTest('an expiry is followed by the wait too', async ({ api }) => {
  const { topic, subscription } = await api.addQueue('orders', backoff(0.5, 0.5));
  await api.publish(topic, ['a']);
  const received = await expectTexts(api, subscription, ['a']);
  const retry = await timed(async () => {
    await api.modack(subscription, received, 1);
    await expectTexts(api, subscription, ['a']);
  });
  assert.ok(retry.seconds >= 1.5, `it came after ${retry.seconds} s`);
});

brokerTest(
  'a waiting message holds back its key and nothing else, until a seek',
  async ({ api }) => {
    const fields = { ...ORDERED, ...ENDLESS_BACKOFF };
    const { topic, subscription } = await api.addQueue('orders', fields);
    await api.publish(topic, keyed('key', ['a']));
    await api.nack(subscription, await expectTexts(api, subscription, ['a']));
    await api.publish(topic, keyed('key', ['b']));
    await api.publish(topic, keyed('other', ['other key']));
    await api.publish(topic, ['no key']);
    await consume(api, subscription, ['other key', 'no key']);

    await rewind(api, subscription);
    await expectInOrder(api, subscription, ['a', 'b']);
  },
);

brokerTest('a new policy applies from the next failure on', async ({ api }) => {
  const { topic, subscription } = await api.addQueue();
  await api.publish(topic, ['a', 'b']);
  const [a, b] = await expectInOrder(api, subscription, ['a', 'b']);
  await updateSubscription(api, subscription, ENDLESS_BACKOFF);
  await api.nack(subscription, [a]);
  await expectNothing(api, subscription);
  await updateSubscription(api, subscription, { retryPolicy: undefined });
  await api.nack(subscription, [b]);
  await expectTexts(api, subscription, ['b']);
});
