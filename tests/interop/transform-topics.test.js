// Transforms on topics.
import assert from 'node:assert/strict';

import { topicName } from './support/api.js';
import { brokerTest } from './support/broker.js';
import { ALL, operatorTest, streamRequests } from './support/extensions.js';
import {
  consume,
  deadLettersTo,
  expectInOrder,
  expectNothing,
  expectTexts,
  failAttempts,
  keyed,
  ORDERED,
  tagged,
  updateTopic,
} from './support/features.js';
import { numbered, textOf } from './support/messages.js';
import { listen, officialClient } from './support/official-client.js';
import { restTest } from './support/rest.js';
import { addSchema, AVRO_ORDER, schemaName } from './support/schemas.js';
import { addTransformedTopic, OBEDIENT, running, script } from './support/transforms.js';
import { until } from './support/waiting.js';

brokerTest("Google's client sets transforms, and gets their results", async ({ broker }) => {
  const client = officialClient(broker);
  const redact = script(`
    const order = JSON.parse(message.data);
    delete order.card;
    return order.test ? null : { data: JSON.stringify(order) };`);
  const label = script('message.attributes.seen = metadata.message_id; return message;');
  const [topic] = await client.createTopic({ name: 'orders', ...running(redact) });
  const [subscription] = await topic.createSubscription('billing', running(label));
  await topic.publishMessage({ json: { test: true } });
  const id = await topic.publishMessage({ json: { item: 'tea', card: '4111' } });
  await assert.rejects(topic.publishMessage({ data: Buffer.from('{') }), { code: 3 });
  const { messages } = listen(broker, subscription);
  await until('the message', () => messages.length > 0);
  assert.deepEqual(
    messages.map(({ data, attributes }) => [`${data}`, attributes]),
    [['{"item":"tea"}', { seen: id }]],
  );
});

brokerTest('a dropped message gets an id, and a failure fails its request', async (context) => {
  const { broker, api } = context;
  const { topic, subscription } = await addTransformedTopic(api, 'orders', [OBEDIENT]);
  await assert.rejects(api.publish(topic, ['lost', 'throw']), {
    code: 3,
    details: /messages\[1\]: function "step" failed: .*as told/,
  });
  const ids = await api.publish(topic, ['drop', 'a', 'drop', 'drop', 'b', 'drop']);
  await broker.crashAndRestart();
  ids.push(...(await api.publish(topic, ['drop'])), ...(await api.publish(topic, ['c'])));
  assert.equal(new Set(ids).size, 8);
  const received = await expectTexts(api, subscription, ['A', 'B', 'C']);
  assert.deepEqual(
    Object.fromEntries(received.map((each) => [textOf(each), each.message.messageId])),
    { A: ids[1], B: ids[4], C: ids[7] },
  );
});

brokerTest('results obey the limit on a request', async ({ api }) => {
  const inflate = script("return { data: 'x'.repeat(4e6) }");
  const { topic } = await addTransformedTopic(api, 'orders', [inflate]);
  await api.publish(topic, numbered(2));
  for (const count of [3, 1000]) {
    await assert.rejects(api.publish(topic, numbered(count)), { code: 3, details: /fewer/ });
  }
});

restTest('transforms come before the schema, and before filters', async ({ api, rest }) => {
  await addSchema(rest, 'order', AVRO_ORDER);
  const toOrder = script(`
    const [item, count] = message.data.split(',');
    return { data: JSON.stringify({ item, count: JSON.parse(count) }), attributes: { item } };`);
  const schemaSettings = { schema: schemaName('order'), encoding: 'JSON' };
  const { topic } = await addTransformedTopic(api, 'orders', [toOrder], { schemaSettings });
  const teas = await api.addSubscription('teas', topic, { filter: 'attributes.item = "tea"' });
  await api.publish(topic, ['tea,2', 'jam,1']);
  await assert.rejects(api.publish(topic, ['tea,true']), { details: /does not fit the schema/ });
  await expectTexts(api, teas, ['{"item":"tea","count":2}']);
});

brokerTest('publishes stay in order, even as the transforms are removed', async ({ api }) => {
  const dawdle = script(`
    for (const end = Date.now() + (message.data.endsWith('0') ? 40 : 0); Date.now() < end; );
    return message;`);
  const { topic } = await addTransformedTopic(api, 'orders', [dawdle]);
  const subscription = await api.addSubscription('ordered', topic, ORDERED);
  const texts = numbered(100);
  const publish = (text) => api.publish(topic, keyed('key', [text]));
  const early = texts.slice(0, 80).map(publish);
  await early[0];
  await updateTopic(api, topic, running());
  await Promise.all([...early, ...texts.slice(80).map(publish)]);
  await expectInOrder(api, subscription, texts);
});

brokerTest('a numbered request keeps its answer, whatever the code does later', async ({ api }) => {
  const { topic, subscription } = await addTransformedTopic(api, 'orders', [OBEDIENT]);
  const requests = [
    [1, ['a', 'drop']],
    [2, ['drop']],
    [3, ['b']],
  ];
  const first = await streamRequests(api, topic, requests);
  assert.deepEqual([first.code, new Set(first.ids.flat()).size], ['OK', 4]);
  await updateTopic(api, topic, running(script("if (message.data == 'd') return message")));
  const again = await streamRequests(api, topic, [...requests, [4, ['c']], [5, ['d']]]);
  assert.deepEqual([again.code, again.ids], ['INVALID_ARGUMENT', first.ids]);
  await expectTexts(api, subscription, ['A', 'B']);
});

brokerTest("the publisher's de-duplication id counts, or else the function's", async ({ api }) => {
  const byInitial = script(`
    if (message.data == 'drop') return null;
    return { data: message.data, attributes: { 'tidings-dedup-id': message.data[0] } };`);
  const labels = { 'tidings-dedup-window': '10m' };
  const { topic, subscription } = await addTransformedTopic(api, 'orders', [byInitial], { labels });
  const given = (text) => tagged(text, { 'tidings-dedup-id': 'given' });
  const ids = await api.publish(topic, ['drop', given('x'), 'a1', given('y'), 'a2', 'x2']);
  assert.deepEqual([ids[3], ids[4]], [ids[1], ids[2]]);
  await expectTexts(api, subscription, ['x', 'a1', 'x2']);
});

operatorTest(
  "a dead letter meets its new topic's transforms, and a redriven one not its old topic's",
  async ({ api, operator }) => {
    const suffix = (text) => script(`message.data += '${text}'; return message`);
    const dead = await addTransformedTopic(api, 'dead', [suffix('-dead')]);
    const { name: topic } = await api.rpc.CreateTopic({
      name: topicName('orders'),
      ...running(suffix('-topic')),
    });
    const subscription = await api.addSubscription('billing', topic, {
      ...deadLettersTo(dead.topic),
      ...running(suffix('-billing')),
    });
    // With those of a dead letter, these are more than a publisher may set.
    await api.publish(topic, [tagged('a', { ...numbered(100) })]);
    await operator.DeadLetterMessages({ subscription, choice: ALL });
    await expectTexts(api, dead.subscription, ['a-topic-dead']);
    await operator.Redrive({ subscription: dead.subscription, choice: ALL });
    await consume(api, subscription, ['a-topic-dead-billing']);
    await expectNothing(api, dead.subscription);
  },
);

brokerTest('a dead letter that a transform fails holds back no other', async ({ api }) => {
  const dead = await addTransformedTopic(api, 'dead', [OBEDIENT]);
  const { topic, subscription } = await api.addQueue('orders', deadLettersTo(dead.topic));
  const texts = ['a', 'b', 'throw', 'c', 'd'];
  await api.publish(topic, texts);
  await failAttempts(api, subscription, texts);
  await expectTexts(api, dead.subscription, ['A', 'B', 'C', 'D']);
  await expectTexts(api, subscription, ['throw']);
});
