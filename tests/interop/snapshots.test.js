// Snapshots, and seeking to them.
import assert from 'node:assert/strict';

import { PROJECT, subscriptionName } from './support/api.js';
import { brokerTest } from './support/broker.js';
import {
  addSnapshot,
  consume,
  DAY,
  expectInOrder,
  expectTexts,
  snapshotName,
  updateOf,
} from './support/features.js';
import { numbered } from './support/messages.js';
import { officialClient } from './support/official-client.js';
import { assertStatuses, assertStatusForEach } from './support/statuses.js';

const project = `projects/${PROJECT}`;

brokerTest('a snapshot is created, read, updated and deleted for good', async (test) => {
  const { broker, api, rpc } = test;
  const { topic, subscription } = await api.addQueue();
  await api.publish(topic, ['oldest']);
  const [{ message }] = await expectTexts(api, subscription, ['oldest']);
  const name = snapshotName('release');
  const created = await rpc.CreateSnapshot({ name, subscription, labels: { team: 'billing' } });
  const { seconds, nanos } = message.publishTime;
  assert.deepEqual(created, {
    name,
    topic,
    expireTime: { seconds: Number(seconds) + 7 * DAY, nanos },
    labels: { team: 'billing' },
  });

  const labels = { stage: 'live' };
  const updated = await rpc.UpdateSnapshot(updateOf('snapshot', name, { labels }));
  assert.deepEqual(updated, { ...created, labels });
  await broker.crashAndRestart();
  assert.deepEqual(await rpc.GetSnapshot({ snapshot: name }), updated);

  await rpc.DeleteSnapshot({ snapshot: name });
  await broker.crashAndRestart();
  assert.deepEqual((await rpc.ListSnapshots({ project })).snapshots, []);
});

brokerTest('a snapshot without a name is given one', async ({ api, rpc }) => {
  const { subscription } = await api.addQueue();
  const created = await rpc.CreateSnapshot({ subscription });
  assert.ok(created.name.startsWith(snapshotName('')), created.name);
  assert.deepEqual(await rpc.GetSnapshot({ snapshot: created.name }), created);
});

brokerTest('snapshots are listed by project and by topic, in pages', async ({ api, rpc }) => {
  const { topic, subscription } = await api.addQueue();
  const ours = await Promise.all(numbered(3).map((id) => addSnapshot(api, id, subscription)));
  const ofOtherTopic = await addSnapshot(api, 'other', (await api.addQueue('other')).subscription);
  const inOtherProject = snapshotName('guest', `${PROJECT}2`);
  await rpc.CreateSnapshot({ name: inOtherProject, subscription });

  for (const [list, expected] of [
    [(page) => rpc.ListSnapshots({ project, ...page }), [...ours, ofOtherTopic]],
    [(page) => rpc.ListTopicSnapshots({ topic, ...page }), [...ours, inOtherProject]],
  ]) {
    const first = await list({ pageSize: 3 });
    const second = await list({ pageSize: 3, pageToken: first.nextPageToken });
    const names = [...first.snapshots, ...second.snapshots].map((entry) => entry.name ?? entry);
    assert.deepEqual([names, second.nextPageToken], [expected, '']);
  }
});

brokerTest('a snapshot holds what was unacked, and all that came later', async (test) => {
  const { broker, api, rpc } = test;
  const { topic, subscription } = await api.addQueue();
  await api.publish(topic, ['leased', 'acked']);
  const [leased, acked] = await expectInOrder(api, subscription, ['leased', 'acked']);
  await api.ack(subscription, [acked]);
  await api.publish(topic, ['waiting']);
  const snapshot = await addSnapshot(api, 'release', subscription);
  await api.publish(topic, ['later']);
  await api.ack(subscription, [leased]);
  await consume(api, subscription, ['waiting', 'later']);

  await broker.crashAndRestart();
  for (let round = 0; round < 2; round++) {
    await rpc.Seek({ subscription, snapshot });
    await consume(api, subscription, ['leased', 'waiting', 'later']);
  }
});

brokerTest('a snapshot outlives its source, and serves any subscription', async ({ api, rpc }) => {
  const { topic, subscription: source } = await api.addQueue();
  const older = await api.addSubscription('older', topic);
  await api.publish(topic, ['acked']);
  await consume(api, source, ['acked']);
  await api.publish(topic, ['unacked']);
  const snapshot = await addSnapshot(api, 'release', source);
  await rpc.DeleteSubscription({ subscription: source });

  for (const subscription of [older, await api.addSubscription('newer', topic)]) {
    await rpc.Seek({ subscription, snapshot });
    await expectTexts(api, subscription, ['unacked']);
  }
});

brokerTest('a snapshot outlives its topic', async ({ api, rpc }) => {
  const { topic, subscription } = await api.addQueue();
  const snapshot = await addSnapshot(api, 'release', subscription);
  await rpc.DeleteTopic({ topic });
  assert.equal((await rpc.GetSnapshot({ snapshot })).topic, '_deleted-topic_');
  const successor = await api.addSubscription('successor', await api.addTopic('orders'));
  assert.deepEqual((await rpc.ListTopicSnapshots({ topic })).snapshots, []);
  await assertStatuses('FAILED_PRECONDITION', {
    'a new snapshot': () => addSnapshot(api, 'late', subscription),
    'a seek on the new topic of that name': () => rpc.Seek({ subscription: successor, snapshot }),
  });
});

brokerTest('bad snapshot calls are refused', async ({ api, rpc }) => {
  const { subscription } = await api.addQueue();
  const other = await api.addQueue('other');
  const snapshot = await addSnapshot(api, 'release', subscription);
  const update = (name, fields) => rpc.UpdateSnapshot(updateOf('snapshot', name, fields));
  const callsOn = (name) => ({
    get: () => rpc.GetSnapshot({ snapshot: name }),
    update: () => update(name, { labels: {} }),
    delete: () => rpc.DeleteSnapshot({ snapshot: name }),
    seek: () => rpc.Seek({ subscription, snapshot: name }),
  });

  await assertStatuses('INVALID_ARGUMENT', {
    ...callsOn(snapshotName('1st')),
    create: () => addSnapshot(api, '1st', subscription),
    'no source': () => addSnapshot(api, 'new', ''),
    'a bad label': () => rpc.CreateSnapshot({ subscription, labels: { Team: '' } }),
  });
  await assertStatusForEach('INVALID_ARGUMENT', (fields) => update(snapshot, fields), {
    'an empty mask': {},
    'the topic': { topic: other.topic },
    'the expiry': { expireTime: { seconds: 1 } },
  });
  await assertStatuses('NOT_FOUND', {
    ...callsOn(snapshotName('missing')),
    create: () => addSnapshot(api, 'new', subscriptionName('missing')),
  });
  await assertStatuses('ALREADY_EXISTS', {
    create: () => addSnapshot(api, 'release', other.subscription),
  });
  await assertStatuses('FAILED_PRECONDITION', {
    'a seek on another topic': () => rpc.Seek({ subscription: other.subscription, snapshot }),
  });
});

brokerTest('the client takes, lists, seeks to and deletes a snapshot', async ({ broker, api }) => {
  const queue = await api.addQueue();
  const client = officialClient(broker);
  const subscription = client.subscription(queue.subscription);
  const listed = async () => (await client.getSnapshots())[0].map(({ name }) => name);
  const [snapshot] = await subscription.createSnapshot('release');
  assert.deepEqual(await listed(), [snapshotName('release')]);

  await api.publish(queue.topic, ['tea']);
  await consume(api, queue.subscription, ['tea']);
  await subscription.seek('release');
  await expectTexts(api, queue.subscription, ['tea']);
  await snapshot.delete();
  assert.deepEqual(await listed(), []);
});
