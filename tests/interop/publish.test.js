import assert from 'node:assert/strict';

import { brokerTest } from './support/broker.js';
import { PUBLISHER } from './support/descriptors.js';
import { numbered, range, textOf, textsOf } from './support/messages.js';
import { assertStatusForEach } from './support/statuses.js';

const data = Buffer.from('tea');
const attributes = (count) => Object.fromEntries(range(count).map((index) => [`key${index}`, '']));
const millisecondsOf = ({ seconds, nanos }) => Number(seconds) * 1000 + nanos / 1e6;

brokerTest('a message arrives as it was sent, with its id and time', async ({ api }) => {
  const { topic, subscription } = await api.addQueue();
  const sent = {
    data: Buffer.from(range(256)),
    attributes: { empty: '', 茶: '🍵' },
    orderingKey: 'customer-42',
  };
  const before = Date.now();
  const [id] = await api.publish(topic, [
    { ...sent, messageId: 'mine', publishTime: { seconds: 1, nanos: 999_999_999 } },
  ]);
  const after = Date.now() + 1;

  const [{ message, deliveryAttempt }] = await api.pullAll(subscription, 1);
  const { publishTime, ...rest } = message;
  assert.deepEqual(rest, { ...sent, messageId: id });
  const published = millisecondsOf(publishTime);
  assert.ok(before <= published && published <= after, `${published} in ${before}..${after}`);
  assert.equal(deliveryAttempt, 0);
});

brokerTest('concurrent publishers get unique decimal ids, in request order', async ({ api }) => {
  const { topic, subscription } = await api.addQueue();
  const textById = new Map();
  await Promise.all(
    range(20).map(async (publisher) => {
      const texts = numbered(50, `publisher${publisher}-`);
      const ids = await api.publish(topic, texts, 7);
      ids.forEach((id, index) => textById.set(id, texts[index]));
    }),
  );
  assert.equal(textById.size, 1000);
  for (const id of textById.keys()) assert.ok(/^[1-9]\d*$/.test(id) && BigInt(id) < 2n ** 63n, id);

  const received = await api.pullAll(subscription, 1000);
  assert.deepEqual(new Map(received.map((one) => [one.message.messageId, textOf(one)])), textById);
});

brokerTest('publish times never go back, and a repeat is a new message', async ({ api }) => {
  const { topic, subscription } = await api.addQueue();
  const ids = await api.publish(topic, Array(50).fill('tea'), 1);
  const received = await api.pullAll(subscription, 50);
  const timeById = new Map(
    received.map(({ message }) => [message.messageId, millisecondsOf(message.publishTime)]),
  );
  assert.equal(timeById.size, 50);
  const times = ids.map((id) => timeById.get(id));
  assert.deepEqual(
    times,
    [...times].sort((a, b) => a - b),
  );
});

brokerTest('a publish right at the limits is accepted', async ({ api, rpc }) => {
  const topic = await api.addTopic('orders');
  await assertStatusForEach('OK', (messages) => rpc.Publish({ topic, messages }), {
    '1000 messages': Array(1000).fill({ data }),
    'an attribute and no data': [{ attributes: { key: '' } }],
    '100 attributes': [{ attributes: attributes(100) }],
    'the longest key and value': [{ attributes: { ['k'.repeat(256)]: 'v'.repeat(1024) } }],
    "a client's tracing attribute": [{ data, attributes: { googclient_traceparent: '00' } }],
    'the longest ordering key': [{ data, orderingKey: 'k'.repeat(1024) }],
    '10,000,000 bytes in all': [{ data: Buffer.alloc(9_999_998), attributes: { k: 'v' } }],
  });
});

brokerTest('a publish over any limit is refused whole', async ({ api, rpc }) => {
  const { topic, subscription } = await api.addQueue();
  const publish = (messages) => rpc.Publish({ topic, messages });
  await assertStatusForEach('INVALID_ARGUMENT', publish, {
    'no messages': [],
    '1001 messages': Array(1001).fill({ data }),
    'an empty message after a good one': [{ data }, {}],
    'only an ordering key': [{ orderingKey: 'customer-42' }],
    '101 attributes': [{ attributes: attributes(101) }],
    'an empty key': [{ data, attributes: { '': 'value' } }],
    'a key of 257 bytes': [{ attributes: { ['é'.repeat(128) + 'k']: '' } }],
    'a value of 1025 bytes': [{ attributes: { key: 'é'.repeat(512) + 'v' } }],
    'a reserved key': [{ attributes: { GOOGle: '' } }],
    'an ordering key of 1025 bytes': [{ data, orderingKey: 'k'.repeat(1025) }],
    '10,000,001 bytes in all': [{ data: Buffer.alloc(9_999_999), attributes: { k: 'v' } }],
    'two messages that are too much together': Array(2).fill({ data: Buffer.alloc(5_000_001) }),
    'a body over 10 MiB that holds 10 MB': Array(1000).fill({
      data: Buffer.alloc(9500),
      attributes: attributes(100),
    }),
    '19 MiB': [{ data: Buffer.alloc(19 << 20) }],
  });
  await assertStatusForEach('FAILED_PRECONDITION', publish, {
    'two ordering keys': ['a', 'b'].map((orderingKey) => ({ data, orderingKey })),
    'an ordering key and none': [{ data, orderingKey: 'a' }, { data }],
  });

  await api.publish(topic, ['accepted']);
  assert.deepEqual(textsOf(await api.pullAll(subscription, 1)), ['accepted']);
});

brokerTest('a publish that subscribers could not decode is refused', async ({ api, rpc }) => {
  const { topic, subscription } = await api.addQueue();
  const message = { data, attributes: { KEY: 'VALUE' }, orderingKey: 'ORDER' };
  const good = PUBLISHER.methods.Publish.resolvedRequestType
    .encode({ topic, messages: [message] })
    .finish();
  const spoil = (text) => Buffer.from(good).fill(0xff, good.indexOf(text), good.indexOf(text) + 1);
  await assertStatusForEach('INVALID_ARGUMENT', rpc.Publish, {
    'a key that is not UTF-8': spoil('KEY'),
    'a value that is not UTF-8': spoil('VALUE'),
    'an ordering key that is not UTF-8': spoil('ORDER'),
    'a request cut short': good.subarray(0, -1),
  });

  await rpc.Publish(good);
  assert.deepEqual(textsOf(await api.pullAll(subscription, 1)), ['tea']);
});
