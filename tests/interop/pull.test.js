import assert from 'node:assert/strict';

import { brokerTest } from './support/broker.js';
import { numbered, range, textsOf } from './support/messages.js';
import { assertStatusForEach } from './support/statuses.js';
import { timed } from './support/waiting.js';

// Well short of the 20 s that a pull with nothing to return waits.
const AT_ONCE_SECONDS = 10;

brokerTest('a pull returns at most max_messages, and at most 1000', async ({ api }) => {
  const { topic, subscription } = await api.addQueue();
  const texts = numbered(2500);
  await api.publish(topic, texts);

  const few = await api.pull(subscription, { maxMessages: 3 });
  assert.ok(few.length >= 1 && few.length <= 3, `${few.length} messages`);
  const many = await api.pull(subscription, { maxMessages: 5000 });
  assert.ok(many.length > 3 && many.length <= 1000, `${many.length} messages`);

  const rest = await api.pullAll(subscription, texts.length - few.length - many.length);
  assert.deepEqual(textsOf([...few, ...many, ...rest]), texts);
});

brokerTest('max_messages must be positive', async ({ api }) => {
  const { subscription } = await api.addQueue();
  const pull = (maxMessages) => api.pull(subscription, { maxMessages });
  await assertStatusForEach('INVALID_ARGUMENT', pull, { zero: 0, negative: -1 });
});

brokerTest('return_immediately returns what there is without waiting', async ({ api }) => {
  const { topic, subscription } = await api.addQueue();
  const { result, seconds } = await timed(() => api.pullNow(subscription));
  assert.deepEqual(result, []);
  assert.ok(seconds < AT_ONCE_SECONDS, `${seconds} s`);

  await api.publish(topic, ['tea']);
  assert.deepEqual(textsOf(await api.pullNow(subscription)), ['tea']);
});

brokerTest('waiting pulls each return as soon as there is a message', async ({ api }) => {
  const { topic, subscription } = await api.addQueue();
  const pulls = range(5).map(() => api.pull(subscription, { maxMessages: 1 }));
  await api.pullNow(subscription); // Follows the five on their connection.

  await api.publish(topic, numbered(5));
  const { result, seconds } = await timed(() => Promise.all(pulls));
  assert.deepEqual(textsOf(result.flat()), numbered(5));
  assert.ok(seconds < AT_ONCE_SECONDS, `${seconds} s`);
});

brokerTest("an empty pull answers OK just before the call's deadline", async ({ api }) => {
  const { subscription } = await api.addQueue();
  const { result, seconds } = await timed(() => api.pull(subscription, {}, { timeoutMs: 3000 }));
  assert.deepEqual(result, []);
  assert.ok(seconds > 1.5, `${seconds} s`);
});
