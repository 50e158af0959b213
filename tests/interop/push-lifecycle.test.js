// Push across changes of configuration, and restarts.
import assert from 'node:assert/strict';

import { brokerTest } from './support/broker.js';
import { consume, expectTexts, keyed, ORDERED, rewind } from './support/features.js';
import { numbered } from './support/messages.js';
import { acknowledge, keepWaiting, pushingTo, startEndpoint } from './support/push-endpoint.js';
import { assertStatus } from './support/statuses.js';
import { until } from './support/waiting.js';

brokerTest('a switch to push is immediate, and keeps the backlog', async ({ api, rpc, scope }) => {
  const endpoint = await startEndpoint(scope);
  const { topic, subscription } = await api.addQueue();
  await api.publish(topic, ['pulled']);
  await consume(api, subscription, ['pulled']);
  await api.publish(topic, ['waiting']);
  await rpc.ModifyPushConfig({ subscription, ...pushingTo(endpoint) });

  await assertStatus('FAILED_PRECONDITION', () => api.pullNow(subscription));
  await endpoint.receive(1);
  assert.deepEqual(endpoint.texts(), ['waiting']);
});

brokerTest('a switch to pull honours the replies in flight', async ({ api, rpc, scope }) => {
  const endpoint = await startEndpoint(scope, keepWaiting);
  const { topic, subscription } = await api.addQueue('orders', {
    ...pushingTo(endpoint),
    ...ORDERED,
  });
  await api.publish(topic, keyed('a', ['accepted', 'next']));
  await api.publish(topic, keyed('b', ['refused']));
  const pushes = await endpoint.receive(2);
  await rpc.ModifyPushConfig({ subscription, pushConfig: {} });
  await api.publish(topic, ['later']);
  await consume(api, subscription, ['later']);

  for (const push of pushes) push.answer(push.text === 'accepted' ? 204 : 500);
  await expectTexts(api, subscription, ['next', 'refused']);
  assert.equal(endpoint.pushes.length, 2);
});

brokerTest('a new endpoint does not wait for the old one', async ({ api, rpc, scope }) => {
  const silent = await startEndpoint(scope, keepWaiting);
  const mended = await startEndpoint(scope);
  const { topic, subscription } = await api.addQueue('orders', pushingTo(silent));
  await api.publish(topic, numbered(20));
  await silent.receive(4);
  await rpc.ModifyPushConfig({ subscription, ...pushingTo(mended) });
  await mended.receive(16);

  await silent.close();
  await mended.receive(20);
  assert.deepEqual(mended.texts().sort(), numbered(20));
});

brokerTest('detaching or deleting a subscription stops its pushes', async ({ api, rpc, scope }) => {
  const ended = await startEndpoint(scope, keepWaiting);
  const witness = await startEndpoint(scope);
  const { topic } = await api.addQueue('witness', pushingTo(witness));
  const detached = await api.addSubscription('detached', topic, pushingTo(ended));
  const deleted = await api.addSubscription('deleted', topic, pushingTo(ended));
  await api.publish(topic, ['before']);
  const pushes = await ended.receive(2);

  await rpc.DetachSubscription({ subscription: detached });
  await rpc.DeleteSubscription({ subscription: deleted });
  for (const push of pushes) push.answer(500);
  await api.publish(topic, numbered(50));
  await witness.receive(51);
  assert.deepEqual(ended.texts(), ['before', 'before']);
});

brokerTest('a seek pushes retained messages again', async ({ api, scope }) => {
  const endpoint = await startEndpoint(scope);
  const fields = { ...pushingTo(endpoint), retainAckedMessages: true };
  const { topic, subscription } = await api.addQueue('orders', fields);
  await api.publish(topic, ['tea']);
  await endpoint.receive(1);
  await rewind(api, subscription);
  await endpoint.receive(2);
  assert.deepEqual(endpoint.texts(), ['tea', 'tea']);
});

brokerTest('push resumes after kill -9, and loses nothing', async ({ broker, api, scope }) => {
  const accepted = new Set();
  const accept = (push) => {
    accepted.add(push.text);
    acknowledge(push);
  };
  const endpoint = await startEndpoint(scope, (push) => accepted.size < 100 && accept(push));
  const { topic } = await api.addQueue('orders', pushingTo(endpoint));
  const texts = numbered(500);
  await api.publish(topic, texts);
  await endpoint.receive(150);

  await broker.daemon.kill();
  endpoint.handle = accept;
  await broker.start();
  await until('every message', () => accepted.size === texts.length);
  assert.deepEqual([...accepted].sort(), texts);
});

brokerTest('a clean stop keeps the answers that come in time', async ({ broker, api, scope }) => {
  const endpoint = await startEndpoint(scope, keepWaiting);
  const { topic, subscription } = await api.addQueue('orders', pushingTo(endpoint));
  await api.publish(topic, ['answered', 'abandoned']);
  const pushes = await endpoint.receive(2);

  const stopped = broker.daemon.stop();
  await until('the stop to begin', () => broker.daemon.stderr.includes('Stopping'));
  pushes.find(({ text }) => text === 'answered').answer();
  await stopped;

  endpoint.handle = (push) => push.answer(500);
  await broker.start();
  await api.rpc.ModifyPushConfig({ subscription, pushConfig: {} });
  await expectTexts(api, subscription, ['abandoned']);
});
