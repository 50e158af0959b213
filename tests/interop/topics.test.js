import assert from 'node:assert/strict';

import { topicName } from './support/api.js';
import { brokerTest } from './support/broker.js';
import { range } from './support/messages.js';
import { assertStatus, assertStatuses, assertStatusForEach } from './support/statuses.js';

const name = topicName('orders');

brokerTest('a topic is created, read and deleted', async ({ rpc }) => {
  const created = await rpc.CreateTopic({ name, labels: { team: 'billing' } });
  assert.equal(created.name, name);
  assert.deepEqual(created.labels, { team: 'billing' });
  assert.equal(created.messageRetentionDuration, null);
  assert.equal(created.state, 'STATE_UNSPECIFIED');
  assert.deepEqual(await rpc.GetTopic({ topic: name }), created);
  await assertStatus('ALREADY_EXISTS', () => rpc.CreateTopic({ name }));

  await rpc.DeleteTopic({ topic: name });
  await assertStatuses('NOT_FOUND', {
    get: () => rpc.GetTopic({ topic: name }),
    update: () => rpc.UpdateTopic({ topic: { name }, updateMask: { paths: ['labels'] } }),
    'a second delete': () => rpc.DeleteTopic({ topic: name }),
    publish: () => rpc.Publish({ topic: name, messages: [{ data: Buffer.from('tea') }] }),
    'its subscriptions': () => rpc.ListTopicSubscriptions({ topic: name }),
  });
});

brokerTest('of many calls that create one name at once, one succeeds', async ({ rpc }) => {
  const outcomes = await Promise.allSettled(range(20).map(() => rpc.CreateTopic({ name })));
  const refusals = outcomes.filter(({ status }) => status === 'rejected');
  assert.equal(refusals.length, 19);
  for (const { reason } of refusals) assert.match(reason.message, /ALREADY_EXISTS/);
});

brokerTest('input-only and ignored fields of a topic are not returned', async ({ rpc }) => {
  await rpc.CreateTopic({ name, satisfiesPzs: true, tags: { '123/stage': 'test' } });
  const topic = await rpc.GetTopic({ topic: name });
  assert.equal(topic.satisfiesPzs, false);
  assert.deepEqual(topic.tags, {});
});

brokerTest('every legal name is a topic of its own', async ({ rpc }) => {
  const ids = ['abc', 'Abc', 'a%62c', 'a-_.~+%9', 'a..', 'x'.repeat(255), 'goo', 'a-goog'];
  for (const legal of [...ids.map((id) => topicName(id)), topicName('abc', 'example.com:shop')]) {
    await rpc.CreateTopic({ name: legal });
    assert.equal((await rpc.GetTopic({ topic: legal })).name, legal);
  }
});

brokerTest('a malformed topic name is refused by every call', async ({ rpc }) => {
  const malformed = {
    empty: '',
    'a bare id': 'orders',
    'no project': 'projects//topics/orders',
    'the wrong collection': 'projects/shop/subscriptions/orders',
    'an extra segment': topicName('orders/2024'),
    'too short': topicName('ab'),
    'too long': topicName('x'.repeat(256)),
    'a leading digit': topicName('1orders'),
    'a space': topicName('new orders'),
    'not ASCII': topicName('ordérs'),
    'the reserved prefix': topicName('GooGle'),
  };
  for (const call of [
    (topic) => rpc.CreateTopic({ name: topic }),
    (topic) => rpc.GetTopic({ topic }),
    (topic) => rpc.DeleteTopic({ topic }),
    (topic) => rpc.ListTopicSubscriptions({ topic }),
    (topic) => rpc.Publish({ topic, messages: [{ data: Buffer.from('tea') }] }),
  ]) {
    await assertStatusForEach('INVALID_ARGUMENT', call, malformed);
  }
});

brokerTest('labels follow their rules', async ({ rpc }) => {
  const create = (labels, index) => rpc.CreateTopic({ name: topicName(`topic${index}`), labels });
  const many = (count) => Object.fromEntries(range(count).map((index) => [`key${index}`, '']));
  await assertStatusForEach('INVALID_ARGUMENT', create, {
    '65 labels': many(65),
    'an empty key': { '': 'value' },
    'a long key': { ['k'.repeat(64)]: '' },
    'a long value': { key: 'v'.repeat(64) },
    'a key that starts with a digit': { '1st': '' },
    'a capital in a key': { Team: '' },
    'a capital in a value': { team: 'Équipe' },
    'a dot in a value': { version: '1.2' },
  });
  await assertStatusForEach('OK', create, {
    '64 labels': many(64),
    '63 characters, not bytes': { ['é'.repeat(63)]: '茶'.repeat(63) },
    'digits, dashes and underscores': { 'a-1_b': '1-a_' },
  });
});

brokerTest('an update replaces the masked fields of a topic', async ({ rpc }) => {
  await rpc.CreateTopic({ name, labels: { team: 'billing', stage: 'test' } });
  const updateMask = { paths: ['labels'] };

  const updated = await rpc.UpdateTopic({ topic: { name, labels: { team: 'audit' } }, updateMask });
  assert.deepEqual(updated.labels, { team: 'audit' });
  assert.deepEqual(await rpc.GetTopic({ topic: name }), updated);

  assert.deepEqual((await rpc.UpdateTopic({ topic: { name }, updateMask })).labels, {});
});

brokerTest('a bad mask changes nothing of a topic', async ({ rpc }) => {
  const before = await rpc.CreateTopic({ name });
  const update = (updateMask) =>
    rpc.UpdateTopic({ topic: { name, labels: { a: 'b' } }, updateMask });
  await assertStatusForEach('INVALID_ARGUMENT', update, {
    missing: undefined,
    empty: { paths: [] },
    unknown: { paths: ['labels', 'colour'] },
    immutable: { paths: ['labels', 'name'] },
    'output only': { paths: ['state'] },
    'camel case': { paths: ['messageRetentionDuration'] },
  });
  assert.deepEqual(await rpc.GetTopic({ topic: name }), before);
});
