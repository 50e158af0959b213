// Detaching a subscription from its topic.
import assert from 'node:assert/strict';

import { brokerTest } from './support/broker.js';
import { addSnapshot, expectTexts, rewind, updateSubscription } from './support/features.js';
import { officialClient } from './support/official-client.js';
import { assertStatuses } from './support/statuses.js';

brokerTest('a detached subscription is out of use for good', async ({ broker, api, rpc }) => {
  const { topic, subscription } = await api.addQueue();
  await api.publish(topic, ['tea']);
  const received = await expectTexts(api, subscription, ['tea']);
  const uses = {
    pull: () => api.pull(subscription),
    stream: () => api.stream(subscription).ended(),
    ack: () => api.ack(subscription, received),
    nack: () => api.nack(subscription, received),
    seek: () => rewind(api, subscription),
    snapshot: () => addSnapshot(api, 'late', subscription),
    detach: () => rpc.DetachSubscription({ subscription }),
  };
  await rpc.DetachSubscription({ subscription });
  await assertStatuses('FAILED_PRECONDITION', uses);
  await broker.crashAndRestart();
  await assertStatuses('FAILED_PRECONDITION', uses);

  const updated = await updateSubscription(api, subscription, { labels: { state: 'gone' } });
  assert.deepEqual([updated.detached, updated.topic], [true, topic]);
  await rpc.DeleteSubscription({ subscription });
});

brokerTest('detaching ends streams and waiting pulls', async ({ api, rpc }) => {
  const { subscription } = await api.addQueue();
  const stream = api.stream(subscription);
  const ended = assertStatuses('FAILED_PRECONDITION', {
    'the pull': () => api.pull(subscription),
    'the stream': () => stream.ended(),
  });
  await stream.ping();
  await rpc.DetachSubscription({ subscription });
  await ended;
});

brokerTest('the client detaches one subscription and leaves the rest', async (test) => {
  const { broker, api, rpc } = test;
  const { topic, subscription } = await api.addQueue();
  const other = await api.addSubscription('other', topic);
  await api.publish(topic, ['before']);
  const client = officialClient(broker);
  await client.detachSubscription(subscription);
  await api.publish(topic, ['after']);

  assert.deepEqual(await client.subscription(subscription).detached(), [true]);
  assert.deepEqual((await rpc.ListTopicSubscriptions({ topic })).subscriptions, [other]);
  await expectTexts(api, other, ['before', 'after']);
});
