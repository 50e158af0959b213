// The settings of retention and expiration. Their clocks run for minutes to weeks, so the unit
// tests check what happens when they run out.
import assert from 'node:assert/strict';

import { topicName } from './support/api.js';
import { brokerTest } from './support/broker.js';
import { DAY, MINUTE, seconds, updateSubscription, updateTopic } from './support/features.js';
import { assertStatusForEach } from './support/statuses.js';

const retention = (count) => ({ messageRetentionDuration: seconds(count) });
const NO_RETENTION = { messageRetentionDuration: undefined };
const expiration = (count) => ({ expirationPolicy: { ttl: seconds(count) } });

brokerTest('retention is 10 minutes to 31 days', async ({ api, rpc }) => {
  const { topic, subscription } = await api.addQueue();
  for (const set of [
    (fields, index) => rpc.CreateTopic({ name: topicName(`new${index}`), ...fields }),
    (fields, index) => api.addSubscription(`new${index}`, topic, fields),
    (fields) => updateTopic(api, topic, fields),
    (fields) => updateSubscription(api, subscription, fields),
  ]) {
    await assertStatusForEach('INVALID_ARGUMENT', set, {
      'too short': retention(10 * MINUTE - 1),
      'too long': retention(31 * DAY + 1),
      negative: retention(-DAY),
    });
    await assertStatusForEach('OK', set, {
      'the shortest': retention(10 * MINUTE),
      'the longest': retention(31 * DAY),
    });
  }
});

brokerTest("a subscription's retention resets to 7 days", async ({ api }) => {
  const { subscription } = await api.addQueue('orders', retention(DAY));
  const updated = await updateSubscription(api, subscription, NO_RETENTION);
  assert.deepEqual(updated.messageRetentionDuration, seconds(7 * DAY));
});

brokerTest("a subscription shows its topic's current retention", async ({ broker, api, rpc }) => {
  const { topic, subscription } = await api.addQueue();
  const shown = async () =>
    (await rpc.GetSubscription({ subscription })).topicMessageRetentionDuration;
  await updateTopic(api, topic, retention(DAY));
  assert.deepEqual(await shown(), seconds(DAY));
  await broker.crashAndRestart();
  assert.deepEqual(await shown(), seconds(DAY));
  await updateTopic(api, topic, NO_RETENTION);
  assert.equal(await shown(), null);
});

brokerTest('a subscription expires only if asked to', async ({ broker, api, rpc }) => {
  const { subscription } = await api.addQueue();
  const ttl = async () => (await rpc.GetSubscription({ subscription })).expirationPolicy.ttl;
  assert.equal(await ttl(), null);
  await updateSubscription(api, subscription, expiration(7 * DAY));
  await broker.crashAndRestart();
  assert.deepEqual(await ttl(), seconds(7 * DAY));
  await updateSubscription(api, subscription, { expirationPolicy: undefined });
  assert.equal(await ttl(), null);
});

brokerTest('a ttl is at least a day, and at least the retention', async ({ api }) => {
  const { subscription } = await api.addQueue('orders', { ...retention(DAY), ...expiration(DAY) });
  await assertStatusForEach(
    'INVALID_ARGUMENT',
    (fields) => updateSubscription(api, subscription, fields),
    {
      'under a day': { ...retention(10 * MINUTE), ...expiration(DAY - 1) },
      'under the retention': { ...retention(3 * DAY), ...expiration(2 * DAY) },
      'a retention that passes the ttl': retention(DAY + 1),
    },
  );
});
