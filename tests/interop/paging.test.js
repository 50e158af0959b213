import assert from 'node:assert/strict';

import { subscriptionName, topicName } from './support/api.js';
import { brokerTest } from './support/broker.js';
import { numbered } from './support/messages.js';
import { assertStatusForEach } from './support/statuses.js';

const project = 'projects/shop';
const topic = topicName('orders');
const namesOf = (resources) => resources.map(({ name }) => name);

// How to add to each list, and how to read a page of it.
const LISTS = {
  ListTopics: {
    parent: { project },
    nameOf: topicName,
    add: (api, id) => api.addTopic(id),
    read: (page) => namesOf(page.topics),
  },
  ListSubscriptions: {
    parent: { project },
    nameOf: subscriptionName,
    add: (api, id) => api.addSubscription(id, topic),
    read: (page) => namesOf(page.subscriptions),
  },
  ListTopicSubscriptions: {
    parent: { topic },
    nameOf: subscriptionName,
    add: (api, id) => api.addSubscription(id, topic),
    read: (page) => page.subscriptions,
  },
};

for (const [method, { parent, nameOf, add, read }] of Object.entries(LISTS)) {
  brokerTest(`${method} gives sorted pages, of 100 by default`, async ({ api, rpc }) => {
    const list = (fields) => rpc[method]({ ...parent, ...fields });
    await api.addQueue('orders');
    const ids = numbered(104);
    await Promise.all([...ids].reverse().map((id) => add(api, id)));
    const names = [...ids, 'orders'].map((id) => nameOf(id));

    const first = await list({});
    assert.deepEqual(read(first), names.slice(0, 100));
    const second = await list({ pageSize: 2, pageToken: first.nextPageToken });
    assert.deepEqual(read(second), names.slice(100, 102));
    const last = await list({ pageSize: 1000, pageToken: second.nextPageToken });
    assert.deepEqual(read(last), names.slice(102));
    assert.equal(last.nextPageToken, '');

    await assertStatusForEach('INVALID_ARGUMENT', list, {
      'a negative size': { pageSize: -1 },
      'a size of 1001': { pageSize: 1001 },
      'a made-up token': { pageToken: 'no such token!' },
      'a malformed parent': { project: 'shop', topic: 'orders' },
    });
  });
}

brokerTest('a page token survives changes and a restart', async ({ broker, api, rpc }) => {
  for (const id of ['bbb', 'ccc', 'eee']) await api.addTopic(id);
  const { nextPageToken: pageToken } = await rpc.ListTopics({ project, pageSize: 2 });
  await rpc.DeleteTopic({ topic: topicName('ccc') });
  for (const id of ['aaa', 'ddd']) await api.addTopic(id);
  await broker.crashAndRestart();

  const { topics } = await rpc.ListTopics({ project, pageToken });
  assert.deepEqual(namesOf(topics), [topicName('ddd'), topicName('eee')]);
});

brokerTest('a list holds exactly the project asked for', async ({ rpc }) => {
  for (const id of ['a', 'ab', 'a-b']) {
    const { name } = await rpc.CreateTopic({ name: topicName('orders', id) });
    await rpc.CreateSubscription({ name: subscriptionName('billing', id), topic: name });
  }
  const listed = async (id) => [
    ...namesOf((await rpc.ListTopics({ project: `projects/${id}` })).topics),
    ...namesOf((await rpc.ListSubscriptions({ project: `projects/${id}` })).subscriptions),
  ];
  assert.deepEqual(await listed('a'), [topicName('orders', 'a'), subscriptionName('billing', 'a')]);
  assert.deepEqual(await listed('unknown'), []);
});
