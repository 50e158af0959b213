// Attribute filters. The unit tests cover the grammar.
import assert from 'node:assert/strict';

import grpc from '@grpc/grpc-js';

import { subscriptionName } from './support/api.js';
import { brokerTest } from './support/broker.js';
import {
  addSnapshot,
  consume,
  DAY,
  expectInOrder,
  expectTexts,
  keyed,
  ORDERED,
  rewind,
  seconds,
  tagged,
  updateTopic,
} from './support/features.js';
import { listen, officialClient } from './support/official-client.js';
import { assertStatus } from './support/statuses.js';
import { until } from './support/waiting.js';

const MESSAGES = [
  tagged('tea', { kind: 'drink', origin: 'asia-east' }),
  tagged('cake', { kind: 'food', 'menu/name': 'gâteau' }),
  tagged('bill', {}),
];
const DRINKS = { filter: 'attributes.kind = "drink"' };

brokerTest('each subscription gets what its filter matches', async ({ broker, api, rpc }) => {
  const topic = await api.addTopic('orders');
  const cases = Object.entries({
    '': ['tea', 'cake', 'bill'],
    'attributes:kind': ['tea', 'cake'],
    'attributes:Kind': [],
    ' attributes.kind\t=  "drink" ': ['tea'],
    'attributes.kind != "drink"': ['cake', 'bill'],
    'hasPrefix(attributes.origin, "asia-")': ['tea'],
    'attributes."menu/name" = "g\\u00e2teau"': ['cake'],
    'attributes:kind AND NOT attributes:origin': ['cake'],
    '-attributes:kind OR (attributes:kind AND attributes:origin)': ['tea', 'bill'],
  });
  for (const [index, [filter]] of cases.entries()) {
    await api.addSubscription(`case${index}`, topic, { filter });
  }
  await api.publish(topic, MESSAGES);
  await broker.crashAndRestart();
  await api.publish(topic, MESSAGES);

  for (const [index, [filter, texts]] of cases.entries()) {
    const subscription = subscriptionName(`case${index}`);
    assert.equal((await rpc.GetSubscription({ subscription })).filter, filter);
    await expectTexts(api, subscription, [...texts, ...texts]);
  }
});

brokerTest('a syntax error names its place, and creates nothing', async ({ broker, api, rpc }) => {
  const topic = officialClient(broker).topic(await api.addTopic('orders'));
  for (const [filter, place] of Object.entries({
    'data = "tea"': /line 1, column 1, at .data/,
    'attributes.kind = drink': /line 1, column 19, at .drink/,
    'attributes:a AND attributes:b OR attributes:c': /line 1, column 31, at .OR.*parentheses/,
    'attributes.name = "é" and attributes:b': /line 1, column 23, at .and/,
    'attributes:a AND\n(attributes:b': /line 2, column 14, at its end/,
  })) {
    await assert.rejects(topic.createSubscription('picky', { filter }), {
      code: grpc.status.INVALID_ARGUMENT,
      details: place,
    });
  }
  await assertStatus('NOT_FOUND', () =>
    rpc.GetSubscription({ subscription: subscriptionName('picky') }),
  );
});

brokerTest('a filter has at most 256 bytes', async ({ api }) => {
  const topic = await api.addTopic('orders');
  const create = (bytes) => () =>
    api.addSubscription('picky', topic, { filter: 'attributes:'.padEnd(bytes, 'k') });
  await assertStatus('INVALID_ARGUMENT', create(257));
  await assertStatus('OK', create(256));
});

brokerTest('the client hears only what matches', async ({ broker, api }) => {
  const topic = officialClient(broker).topic(await api.addTopic('orders'));
  const [subscription] = await topic.createSubscription('bar', DRINKS);
  const heard = listen(broker, subscription);
  for (const message of [...MESSAGES].reverse()) await topic.publishMessage(message);
  await until('a message', () => heard.messages.length > 0);
  assert.deepEqual(
    heard.messages.map(({ data }) => data.toString()),
    ['tea'],
  );
});

brokerTest('a message that does not match never blocks its key', async ({ api }) => {
  const { topic, subscription } = await api.addQueue('orders', { ...DRINKS, ...ORDERED });
  await api.publish(topic, keyed('key', [...MESSAGES, tagged('milk', { kind: 'drink' })]));
  await expectInOrder(api, subscription, ['tea', 'milk']);
});

brokerTest('a filter is changed by seeking a new subscription to a snapshot', async (test) => {
  const { broker, api, rpc } = test;
  const { topic, subscription: old } = await api.addQueue('orders', DRINKS);
  await api.publish(topic, [tagged('acked', { kind: 'drink' })]);
  await consume(api, old, ['acked']);
  await api.publish(topic, [tagged('unacked', { kind: 'drink' })]);
  const snapshot = await addSnapshot(api, 'switch', old);
  await api.publish(topic, MESSAGES);

  const subscription = await api.addSubscription('wider', topic, { filter: 'attributes:kind' });
  await rpc.Seek({ subscription, snapshot });
  await rpc.DeleteSubscription({ subscription: old });
  await rpc.DeleteSnapshot({ snapshot });
  await broker.crashAndRestart();
  await expectTexts(api, subscription, ['unacked', 'tea', 'cake']);
});

brokerTest("a replay of the topic's messages is filtered", async ({ api }) => {
  const topic = await api.addTopic('orders');
  await updateTopic(api, topic, { messageRetentionDuration: seconds(DAY) });
  await api.publish(topic, MESSAGES);
  const subscription = await api.addSubscription('late', topic, DRINKS);
  await rewind(api, subscription);
  await expectTexts(api, subscription, ['tea']);
});
