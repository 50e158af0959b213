// The schema service, through REST.
import assert from 'node:assert/strict';

import { assertError, base64, restTest } from './support/rest.js';
import {
  addSchema,
  AVRO_BINARY_ORDER,
  AVRO_ORDER,
  AVRO_ORDER_WITH_NOTE,
  avroOrder,
  JSON_ORDER,
  optionalText,
  PROTO_BINARY_ORDER,
  PROTO_ORDER,
  schemaName,
  schemaOf,
} from './support/schemas.js';

const name = schemaName('order');

const commit = (rest, definition) =>
  rest.send('POST', '/schemas/order:commit', { schema: schemaOf(definition) });

const revisionIdsOf = ({ schemas }) => schemas.map(({ revisionId }) => revisionId);

restTest('a schema is created, viewed, listed and deleted', async ({ rest }) => {
  const body = { name: schemaName('ignored'), ...schemaOf(AVRO_ORDER) };
  const full = await rest.post('/schemas?schemaId=order', body);
  const { definition, ...basic } = full;
  assert.deepEqual([full.name, full.type, definition], [name, 'AVRO', AVRO_ORDER]);
  assert.match(full.revisionId, /^[0-9a-f]{8}$/);
  assert.ok(Math.abs(Date.parse(full.revisionCreateTime) - Date.now()) < 600_000);
  await assertError(rest.send('POST', '/schemas?schemaId=order', body), 'ALREADY_EXISTS');

  assert.deepEqual(await rest.get('/schemas/order'), full);
  assert.deepEqual(await rest.get('/schemas/order?view=BASIC'), basic);
  assert.deepEqual(await rest.get('/schemas'), { schemas: [basic] });
  assert.deepEqual(await rest.get('/schemas?view=2'), { schemas: [full] });
  assert.deepEqual(await rest.delete('/schemas/order'), {});
  await assertError(rest.send('GET', '/schemas/order'), 'NOT_FOUND');
});

restTest('a schema that is not sound is refused', async ({ rest }) => {
  const refused = [
    { definition: AVRO_ORDER },
    { type: 'AVRO' },
    { type: 'AVRO', definition: PROTO_ORDER },
    schemaOf(`${PROTO_ORDER} import "google/protobuf/any.proto";`),
    schemaOf(AVRO_ORDER + ' '.repeat(400_000)),
  ];
  for (const schema of refused) {
    await assertError(rest.send('POST', '/schemas?schemaId=order', schema), 'INVALID_ARGUMENT');
    await assertError(rest.send('POST', '/schemas:validate', { schema }), 'INVALID_ARGUMENT');
  }
  const sound = JSON.stringify(schemaOf(AVRO_ORDER));
  assert.deepEqual(await rest.post('/schemas:validate', `{"schema": ${sound}}`), {});
  await assertError(rest.send('POST', '/schemas', sound), 'INVALID_ARGUMENT', /schema_id/);
  const overrun = `${sound}, "schemaId": "order"`;
  await assertError(rest.send('POST', '/schemas', overrun), 'INVALID_ARGUMENT', /body/);
  assert.deepEqual(await rest.get('/schemas'), {});
});

restTest(
  'revisions are committed, rolled back and deleted, and survive kill -9',
  async ({ broker, rest }) => {
    const [first, second] = await addSchema(rest, 'order', AVRO_ORDER, AVRO_ORDER_WITH_NOTE);
    const rollBack = (revisionId) => rest.send('POST', '/schemas/order:rollback', { revisionId });
    await assertError(rollBack(second), 'INVALID_ARGUMENT', /newest/);
    await assertError(rollBack('00000000'), 'NOT_FOUND');
    const third = (await rollBack(first)).json.revisionId;

    await broker.crashAndRestart();
    assert.equal((await rest.get('/schemas/order')).definition, AVRO_ORDER);
    const named = await rest.get(`/schemas/order%40${second}`);
    assert.deepEqual([named.name, named.definition], [`${name}@${second}`, AVRO_ORDER_WITH_NOTE]);
    const page = await rest.get('/schemas/order:listRevisions?pageSize=2');
    assert.deepEqual(revisionIdsOf(page), [third, second]);
    const last = await rest.get(`/schemas/order:listRevisions?pageToken=${page.nextPageToken}`);
    assert.deepEqual([revisionIdsOf(last), last.nextPageToken], [[first], undefined]);

    const remove = (suffix) => rest.send('DELETE', `/schemas/order${suffix}:deleteRevision`);
    await assertError(remove(''), 'INVALID_ARGUMENT', /SCHEMA@REVISION/);
    for (const id of [third, first]) assert.equal((await remove(`@${id}`)).json.revisionId, id);
    await assertError(remove(`@${first}`), 'NOT_FOUND');
    await assertError(remove(`@${second}`), 'FAILED_PRECONDITION', /only revision/);
    assert.equal((await rest.get('/schemas/order')).revisionId, second);
  },
  { dev: false },
);

restTest('a commit must be compatible with every revision', async ({ rest }) => {
  const [first] = await addSchema(rest, 'order', AVRO_ORDER_WITH_NOTE, AVRO_ORDER);
  const retyped = avroOrder({ name: 'note', type: 'int', default: 0 });
  await assertError(commit(rest, retyped), 'FAILED_PRECONDITION', new RegExp(`${first}.*note`));
  await assertError(commit(rest, avroOrder({ name: 'cost', type: 'int' })), 'FAILED_PRECONDITION');
  await assertError(commit(rest, PROTO_ORDER), 'FAILED_PRECONDITION');
  await rest.delete(`/schemas/order@${first}:deleteRevision`);
  assert.equal((await commit(rest, retyped)).status, 200);
});

restTest('a schema has at most 20 revisions', async ({ rest }) => {
  const ids = await addSchema(rest, 'order', ...Array(20).fill(AVRO_ORDER));
  assert.equal(new Set(ids).size, 20);
  await assertError(commit(rest, avroOrder(optionalText('more'))), 'RESOURCE_EXHAUSTED');
});

restTest('a definition with a BOM and CRLF works, and reads back as it was', async ({ rest }) => {
  const cases = { avro: [AVRO_ORDER, AVRO_BINARY_ORDER], proto: [PROTO_ORDER, PROTO_BINARY_ORDER] };
  for (const [id, [plain, binary]] of Object.entries(cases)) {
    const definition = `\uFEFF${plain.replaceAll('\n', '\r\n')}`;
    await addSchema(rest, id, definition);
    assert.equal((await rest.get(`/schemas/${id}`)).definition, definition);
    const request = { name: schemaName(id), encoding: 'BINARY', message: base64(binary) };
    assert.deepEqual(await rest.post('/schemas:validateMessage', request), {});
  }
});

restTest('a message is tried against a revision, or a schema sent with it', async ({ rest }) => {
  const [first] = await addSchema(rest, 'order', AVRO_ORDER, AVRO_ORDER_WITH_NOTE);
  const validate = (fields) =>
    rest.send('POST', '/schemas:validateMessage', {
      encoding: 'JSON',
      message: base64(JSON_ORDER),
      ...fields,
    });
  assert.deepEqual((await validate({ name: `${name}@${first}` })).json, {});
  assert.deepEqual((await validate({ schema: schemaOf(PROTO_ORDER) })).json, {});
  await assertError(validate({ name }), 'INVALID_ARGUMENT', /^Invalid data in message:.*note/);
  await assertError(validate({ name: schemaName('missing') }), 'NOT_FOUND');
  await assertError(validate({ name, encoding: undefined }), 'INVALID_ARGUMENT', /encoding/);
  await assertError(validate({}), 'INVALID_ARGUMENT', /no schema/);
});
