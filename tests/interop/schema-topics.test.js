// Topics that have a schema.
import assert from 'node:assert/strict';

import { topicName } from './support/api.js';
import { expectNothing, expectTexts, tagged, updateTopic } from './support/features.js';
import { assertError, publishBody, restTest } from './support/rest.js';
import {
  addSchema,
  AVRO_BINARY_ORDER,
  AVRO_ORDER,
  AVRO_ORDER_WITH_NOTE,
  avroOrder,
  JSON_ORDER,
  PROTO_BINARY_ORDER,
  PROTO_ORDER,
  schemaName,
} from './support/schemas.js';
import { assertStatus, assertStatusForEach } from './support/statuses.js';

const topic = topicName('orders');
const schema = schemaName('order');
const NOTED_ORDER = '{"item": "tea", "count": 2, "note": "hot"}';

// Makes the topic, and returns the name of a subscription to it.
async function addTypedQueue(api, settings = {}, subscriptionFields = {}) {
  const schemaSettings = { schema, encoding: 'JSON', ...settings };
  await api.rpc.CreateTopic({ name: topic, schemaSettings });
  return api.addSubscription('orders', topic, subscriptionFields);
}

const stamp = (revision, name = schema, encoding = 'JSON') => ({
  googclient_schemaname: name,
  googclient_schemaencoding: encoding,
  googclient_schemarevisionid: revision,
});

// Returns the attributes of `count` messages, in the order of publishing, and nacks them.
async function peekAttributes(api, subscription, count) {
  const received = await api.pullAll(subscription, count);
  await api.nack(subscription, received);
  return received
    .sort((a, b) => a.message.messageId - b.message.messageId)
    .map(({ message }) => ({ ...message.attributes }));
}

const settingsOf = async (rest) => (await rest.get('/topics/orders')).schemaSettings;

for (const [kind, definition, encoding, fit, misfit] of [
  ['AVRO', AVRO_ORDER, 'JSON', JSON_ORDER, '{"item": 7, "count": 2}'],
  ['AVRO', AVRO_ORDER, 'BINARY', AVRO_BINARY_ORDER, Buffer.from([2, 0xff, 4])],
  ['PROTO', PROTO_ORDER, 'JSON', JSON_ORDER, '{"item": 7}'],
  ['PROTO', PROTO_ORDER, 'BINARY', PROTO_BINARY_ORDER, Buffer.from([0x0a, 1, 0xff])],
]) {
  restTest(`one ${kind} ${encoding} misfit fails a whole publish`, async ({ api, rest }) => {
    const [revision] = await addSchema(rest, 'order', definition);
    const subscription = await addTypedQueue(api, { encoding });
    const refused = rest.send('POST', '/topics/orders:publish', publishBody(fit, misfit, fit));
    const reason = /^Invalid data in message: messages\[1\].*item/;
    assert.deepEqual((await assertError(refused, 'INVALID_ARGUMENT', reason)).details, [
      {
        '@type': 'type.googleapis.com/google.rpc.ErrorInfo',
        reason: `INVALID_${encoding}_${kind}_MESSAGE`,
        domain: 'pubsub.googleapis.com',
      },
    ]);
    await expectNothing(api, subscription);

    await api.publish(topic, [fit]);
    const [{ message }] = await expectTexts(api, subscription, [fit.toString()]);
    assert.deepEqual({ ...message.attributes }, stamp(revision, schema, encoding));
  });
}

restTest('an error gives the path to a nested field', async ({ api, rest }) => {
  const line = { type: 'record', name: 'Line', fields: [{ name: 'price', type: 'double' }] };
  await addSchema(
    rest,
    'order',
    avroOrder({ name: 'lines', type: { type: 'array', items: line } }),
  );
  await addTypedQueue(api);
  const order = { item: 'tea', count: 2, lines: [{ price: 1 }, { price: 'free' }] };
  await assert.rejects(api.publish(topic, [JSON.stringify(order)]), /lines\[1\]\.price/);
});

restTest('a message takes the newest revision that fits, within bounds', async ({ api, rest }) => {
  const [first] = await addSchema(rest, 'order', AVRO_ORDER);
  const subscription = await addTypedQueue(api);
  const commit = { schema: { type: 'AVRO', definition: AVRO_ORDER_WITH_NOTE } };
  const second = (await rest.post('/schemas/order:commit', commit)).revisionId;
  const bound = (bounds) =>
    updateTopic(api, topic, { schemaSettings: { schema, encoding: 'JSON', ...bounds } });

  await api.publish(topic, [NOTED_ORDER, JSON_ORDER]);
  await bound({ lastRevisionId: first });
  await api.publish(topic, [NOTED_ORDER]);
  await bound({ firstRevisionId: second });
  await assertStatus('INVALID_ARGUMENT', () => api.publish(topic, [JSON_ORDER]));
  await updateTopic(api, topic, { schemaSettings: undefined });
  await api.publish(topic, ['anything']);
  assert.deepEqual(await peekAttributes(api, subscription, 4), [
    stamp(second),
    stamp(first),
    stamp(first),
    {},
  ]);
});

restTest('settings must name a schema, an encoding and ordered bounds', async ({ api, rest }) => {
  const [first, second] = await addSchema(rest, 'order', AVRO_ORDER, AVRO_ORDER);
  const create = (settings) => addTypedQueue(api, settings);
  await assertStatusForEach('NOT_FOUND', create, {
    'no such schema': { schema: schemaName('missing') },
    'no such revision': { lastRevisionId: '00000000' },
  });
  await assertStatusForEach('INVALID_ARGUMENT', create, {
    'no encoding': { encoding: undefined },
    'a bare id': { schema: 'order' },
    'crossed bounds': { firstRevisionId: second, lastRevisionId: first },
  });
  const schemaSettings = { schema, encoding: 'JSON' };
  const abroad = await api.rpc.CreateTopic({ name: topicName('orders', 'other'), schemaSettings });
  assert.equal((await api.publish(abroad.name, [JSON_ORDER])).length, 1);
});

restTest("filters see the schema's attributes, which beat a publisher's", async ({ api, rest }) => {
  const [first, second] = await addSchema(rest, 'order', AVRO_ORDER, AVRO_ORDER_WITH_NOTE);
  const filter = `attributes.googclient_schemarevisionid = "${second}"`;
  const subscription = await addTypedQueue(api, {}, { filter });
  await api.publish(topic, [
    tagged(JSON_ORDER, stamp(second)),
    tagged(NOTED_ORDER, { ...stamp(first, 'forged'), own: 'kept' }),
  ]);
  assert.deepEqual(await peekAttributes(api, subscription, 1), [{ ...stamp(second), own: 'kept' }]);
});

restTest(
  'deletions show on the topic and on stored messages, also after kill -9',
  async ({ broker, api, rest }) => {
    const definitions = [AVRO_ORDER, AVRO_ORDER_WITH_NOTE, AVRO_ORDER_WITH_NOTE];
    const [first, second, third] = await addSchema(rest, 'order', ...definitions);
    const subscription = await addTypedQueue(api, {
      firstRevisionId: first,
      lastRevisionId: third,
    });
    await api.publish(topic, [JSON_ORDER, NOTED_ORDER]);
    const GONE = '_deleted-schema-revision_';
    const publish = () => api.publish(topic, [NOTED_ORDER]);

    await rest.delete(`/schemas/order@${first}:deleteRevision`);
    assert.deepEqual(await peekAttributes(api, subscription, 2), [stamp(GONE), stamp(third)]);
    await broker.crashAndRestart();
    assert.equal((await settingsOf(rest)).firstRevisionId, second);
    assert.deepEqual(await peekAttributes(api, subscription, 2), [stamp(GONE), stamp(third)]);
    await assertStatus('INVALID_ARGUMENT', () => api.publish(topic, [JSON_ORDER]));

    await rest.delete('/schemas/order');
    const [fresh] = await addSchema(rest, 'order', AVRO_ORDER);
    await broker.crashAndRestart();
    const { schema: shown, encoding } = await settingsOf(rest);
    assert.deepEqual([shown, encoding], ['_deleted-schema_', 'JSON']);
    await updateTopic(api, topic, { labels: { still: 'editable' } });
    await assertStatus('NOT_FOUND', publish);

    await updateTopic(api, topic, { schemaSettings: { schema, encoding: 'JSON' } });
    await publish();
    const orphan = stamp(GONE, '_deleted-schema_');
    assert.deepEqual(await peekAttributes(api, subscription, 3), [orphan, orphan, stamp(fresh)]);
    const { messages } = await rest.get('/subscriptions/orders:peek');
    assert.deepEqual(messages[0].message.attributes, orphan);
  },
  { dev: false },
);
