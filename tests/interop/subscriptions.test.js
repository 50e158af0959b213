import assert from 'node:assert/strict';

import { subscriptionName, topicName } from './support/api.js';
import { brokerTest } from './support/broker.js';
import { assertStatus, assertStatuses, assertStatusForEach } from './support/statuses.js';

const name = subscriptionName('billing');

brokerTest('a subscription reads back with its defaults filled in', async ({ api, rpc }) => {
  const topic = await api.addTopic('orders');
  const created = await rpc.CreateSubscription({ name, topic, tags: { '123/stage': 'test' } });
  const expected = {
    name,
    topic,
    ackDeadlineSeconds: 10,
    messageRetentionDuration: { seconds: 7 * 24 * 3600, nanos: 0 },
    expirationPolicy: { ttl: null },
    retainAckedMessages: false,
    enableMessageOrdering: false,
    enableExactlyOnceDelivery: false,
    filter: '',
    deadLetterPolicy: null,
    retryPolicy: null,
    detached: false,
    state: 'ACTIVE',
    labels: {},
    tags: {},
  };
  assert.deepEqual(created, { ...created, ...expected });
  assert.equal(created.pushConfig.pushEndpoint, '');
  assert.deepEqual(await rpc.GetSubscription({ subscription: name }), created);
  const { subscriptions } = await rpc.ListSubscriptions({ project: 'projects/shop' });
  assert.deepEqual(subscriptions, [created]);
});

brokerTest('a subscription that was read can be created again as it is', async ({ api, rpc }) => {
  const { subscription } = await api.addQueue();
  const copy = { ...(await rpc.GetSubscription({ subscription })), name };
  assert.deepEqual(await rpc.CreateSubscription(copy), copy);
});

brokerTest("a subscription without a name gets one in its topic's project", async ({ rpc }) => {
  const { name: topic } = await rpc.CreateTopic({ name: topicName('orders', 'warehouse') });
  const first = await rpc.CreateSubscription({ topic });
  const second = await rpc.CreateSubscription({ topic });
  assert.match(first.name, /^projects\/warehouse\/subscriptions\/[^/]+$/);
  assert.notEqual(first.name, second.name);
  assert.deepEqual(await rpc.GetSubscription({ subscription: first.name }), first);
});

brokerTest('creating a subscription checks syntax, then existence', async ({ api, rpc }) => {
  const topic = await api.addTopic('orders');
  const create = (fields) => rpc.CreateSubscription({ name, topic, ...fields });
  await assertStatusForEach('INVALID_ARGUMENT', create, {
    'a malformed name': { name: subscriptionName('goog-billing') },
    'no topic': { topic: '' },
    'a malformed topic': { topic: 'orders' },
    'the deleted-topic marker': { topic: '_deleted-topic_' },
    'a deadline of 9 s': { ackDeadlineSeconds: 9 },
    'a deadline of 601 s': { ackDeadlineSeconds: 601 },
    'a negative deadline': { ackDeadlineSeconds: -1 },
    'a bad label': { labels: { Team: '' } },
    'a bad deadline and a missing topic': { ackDeadlineSeconds: 1, topic: topicName('missing') },
  });
  await assertStatus('NOT_FOUND', () => create({ topic: topicName('missing') }));

  await create({});
  const otherTopic = await api.addTopic('refunds');
  await assertStatusForEach('ALREADY_EXISTS', create, {
    'on the same topic': {},
    'on another topic': { topic: otherTopic },
  });
});

brokerTest('every call tells a malformed subscription from a missing one', async ({ api, rpc }) => {
  const { topic, subscription: deleted } = await api.addQueue();
  await api.publish(topic, ['tea']);
  const received = await api.pullAll(deleted, 1);
  await rpc.DeleteSubscription({ subscription: deleted });

  const callsOn = (subscription) => ({
    get: () => rpc.GetSubscription({ subscription }),
    update: () =>
      rpc.UpdateSubscription({
        subscription: { name: subscription },
        updateMask: { paths: ['labels'] },
      }),
    delete: () => rpc.DeleteSubscription({ subscription }),
    pull: () => api.pullNow(subscription),
    stream: () => api.stream(subscription).ended(),
    ack: () => api.ack(subscription, received),
    modack: () => api.modack(subscription, received, 10),
  });
  await assertStatuses('INVALID_ARGUMENT', callsOn('billing'));
  await assertStatuses('NOT_FOUND', callsOn(deleted));
});

brokerTest('an update touches only the masked fields of a subscription', async ({ api, rpc }) => {
  await api.addSubscription('billing', await api.addTopic('orders'), { labels: { team: 'audit' } });
  const before = await rpc.GetSubscription({ subscription: name });
  const update = (fields, ...paths) =>
    rpc.UpdateSubscription({ subscription: { name, ...fields }, updateMask: { paths } });

  const updated = await update({ ackDeadlineSeconds: 42, labels: {} }, 'ack_deadline_seconds');
  assert.deepEqual(updated, { ...before, ackDeadlineSeconds: 42 });
  assert.deepEqual(await rpc.GetSubscription({ subscription: name }), updated);

  const reset = await update({}, 'ack_deadline_seconds', 'labels');
  assert.deepEqual(reset, { ...before, ackDeadlineSeconds: 10, labels: {} });
});

brokerTest('a bad update changes nothing of a subscription', async ({ api, rpc }) => {
  const { subscription } = await api.addQueue();
  const before = await rpc.GetSubscription({ subscription });
  const update = (path) =>
    rpc.UpdateSubscription({
      subscription: { ...before, labels: { team: 'audit' }, ackDeadlineSeconds: 5 },
      updateMask: { paths: path ? ['labels', path] : [] },
    });
  await assertStatusForEach('INVALID_ARGUMENT', update, {
    'an empty mask': '',
    'a value out of range': 'ack_deadline_seconds',
    'an unknown path': 'colour',
    'camel case': 'pushConfig',
    'the name': 'name',
    'the topic, though unchanged': 'topic',
    'the filter': 'filter',
    ordering: 'enable_message_ordering',
    detached: 'detached',
    'the state': 'state',
    "the topic's retention": 'topic_message_retention_duration',
  });
  assert.deepEqual(await rpc.GetSubscription({ subscription }), before);
});
