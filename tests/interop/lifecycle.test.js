// What creating and deleting resources does to messages.
import assert from 'node:assert/strict';

import { subscriptionName } from './support/api.js';
import { brokerTest } from './support/broker.js';
import { textsOf } from './support/messages.js';
import { assertStatus } from './support/statuses.js';

brokerTest('a subscription gets what is published after its creation', async ({ api }) => {
  const topic = await api.addTopic('orders');
  await api.publish(topic, ['before both']);
  const early = await api.addSubscription('early', topic);
  await api.publish(topic, ['between']);
  const late = await api.addSubscription('late', topic);
  await api.publish(topic, ['last']);

  const received = await api.pullAll(early, 2);
  assert.deepEqual(textsOf(received), ['between', 'last']);
  await api.ack(early, received);
  assert.deepEqual(textsOf(await api.pullAll(late, 1)), ['last']);
});

brokerTest('a subscription may be in another project than its topic', async ({ api, rpc }) => {
  const topic = await api.addTopic('orders');
  const name = subscriptionName('orders', 'audit');
  await rpc.CreateSubscription({ name, topic });
  await api.publish(topic, ['tea']);

  assert.deepEqual(textsOf(await api.pullAll(name, 1)), ['tea']);
  assert.deepEqual((await rpc.ListTopicSubscriptions({ topic })).subscriptions, [name]);
  assert.deepEqual((await rpc.ListSubscriptions({ project: 'projects/shop' })).subscriptions, []);
});

brokerTest('a subscription outlives its topic and can be drained', async ({ broker, api, rpc }) => {
  const { topic, subscription } = await api.addQueue();
  await api.publish(topic, ['coffee', 'tea']);
  await rpc.DeleteTopic({ topic });

  async function assertOrphanWithBacklog() {
    assert.equal((await rpc.GetSubscription({ subscription })).topic, '_deleted-topic_');
    const received = await api.pullAll(subscription, 2);
    assert.deepEqual(textsOf(received), ['coffee', 'tea']);
    return received;
  }
  await assertOrphanWithBacklog();
  await broker.crashAndRestart();
  await api.ack(subscription, await assertOrphanWithBacklog());

  await rpc.DeleteSubscription({ subscription });
  await assertStatus('NOT_FOUND', () => rpc.GetSubscription({ subscription }));
});

brokerTest('a topic that is created again is a new one', async ({ api, rpc }) => {
  const { topic, subscription: old } = await api.addQueue('orders');
  await rpc.UpdateTopic({
    topic: { name: topic, labels: { generation: 'first' } },
    updateMask: { paths: ['labels'] },
  });
  const [oldId] = await api.publish(topic, ['old']);
  await rpc.DeleteTopic({ topic });

  assert.deepEqual((await rpc.CreateTopic({ name: topic })).labels, {});
  const fresh = await api.addSubscription('fresh', topic);
  const [newId] = await api.publish(topic, ['new']);

  assert.notEqual(newId, oldId);
  assert.deepEqual((await rpc.ListTopicSubscriptions({ topic })).subscriptions, [fresh]);
  assert.deepEqual(textsOf(await api.pullAll(fresh, 1)), ['new']);
  assert.deepEqual(textsOf(await api.pullAll(old, 1)), ['old']);
});

brokerTest('a subscription that is created again is a new one', async ({ api, rpc }) => {
  const { topic, subscription } = await api.addQueue('orders');
  await api.publish(topic, ['leased']);
  const stale = await api.pullAll(subscription, 1);
  await api.publish(topic, ['waiting']);
  await rpc.DeleteSubscription({ subscription });
  assert.deepEqual((await rpc.ListTopicSubscriptions({ topic })).subscriptions, []);

  await api.addSubscription('orders', topic);
  await api.publish(topic, ['new']);
  await assertStatus('INVALID_ARGUMENT', () => api.ack(subscription, stale));
  assert.deepEqual(textsOf(await api.pullAll(subscription, 1)), ['new']);
});

brokerTest('deleting a subscription ends its streams and waiting pulls', async ({ api, rpc }) => {
  const { subscription } = await api.addQueue();
  const waitingPull = assertStatus('NOT_FOUND', () => api.pull(subscription));
  const stream = api.stream(subscription);
  await stream.ping();

  await rpc.DeleteSubscription({ subscription });
  await Promise.all([waitingPull, assertStatus('NOT_FOUND', () => stream.ended())]);
});
