// Exports to PostgreSQL without a topic's schema: raw, and by the table's.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import path from 'node:path';

import { subscriptionName } from './support/api.js';
import { drained, exportState, untilExportState, untilStatistics } from './support/exports.js';
import {
  deadLettersTo,
  ENDLESS_BACKOFF,
  keyed,
  ORDERED,
  updateSubscription,
} from './support/features.js';
import { range } from './support/messages.js';
import { scopedTest } from './support/scope.js';
import { assertStatus, assertStatusForEach } from './support/statuses.js';
import { asJson, METADATA_COLUMNS, tableTests, toTable } from './support/tables.js';
import { until } from './support/waiting.js';

const tableTest = tableTests();
const BY_TABLE = { useTableSchema: true };

// Sends each [payload, reason] among good payloads. Just those must become dead letters.
async function assertRefused({ deadLetters }, send, good, refusals) {
  await send(refusals.flatMap(([payload], index) => [good(index), payload]));
  const reasons = await deadLetters(refusals.length);
  assert.equal(Object.keys(reasons).length, refusals.length);
  for (const [payload, reason] of refusals) {
    assert.match(reasons[payload.toString()] ?? `${payload} was stored`, reason);
    assert.doesNotMatch(reasons[payload.toString()], /private/);
  }
}

tableTest('a payload lands as it is, beside its metadata', async (context) => {
  const { api, broker, sql, rows, addExport } = context;
  await sql(`CREATE TABLE raw (n serial, data bytea, ${METADATA_COLUMNS}, note text)`);
  const { topic, subscription, send } = await addExport('raw', { writeMetadata: true });
  const witness = await api.addSubscription('witness', topic);
  const data = Buffer.from(range(256));
  const attributes = { 'a"b\\': 'tab\tline\né', ordering_key: 'replaced' };
  const ids = await send(keyed('k', [{ data, attributes }, { attributes: { a: '' } }]));

  const [{ message }] = await api.pullAll(witness, 2);
  const shared = {
    subscription_name: subscription,
    micros: message.publishTime.seconds * 1e6 + message.publishTime.nanos / 1000,
  };
  assert.deepEqual(
    await rows(`SELECT n, encode(data, 'hex') data, subscription_name, message_id, attributes,
                  extract(epoch FROM publish_time) * 1e6 micros FROM raw ORDER BY n`),
    [
      {
        n: 1,
        data: data.toString('hex'),
        message_id: ids[0],
        attributes: { ...attributes, ordering_key: 'k' },
        ...shared,
      },
      { n: 2, data: '', message_id: ids[1], attributes: { a: '', ordering_key: 'k' }, ...shared },
    ],
  );
  assert.equal(await exportState(broker, subscription), 'ACTIVE');
});

tableTest('a text or JSON column refuses only what it cannot hold', async (context) => {
  const { sql, addExport } = context;
  await sql('CREATE TABLE texts (data text); CREATE TABLE documents (data jsonb)');
  await assertRefused(context, (await addExport('texts')).send, String, [
    ['private\0', /data: has a NUL/],
    [Buffer.from('private\xff', 'latin1'), /data: is not UTF-8/],
  ]);
  const { send } = await addExport('documents', {}, { id: 'documents' });
  await assertRefused(context, send, (n) => `{\n"n": ${n}, "s": "\\n"}`, [
    ['{private', /data: .*22P02/],
    ['"private\\u0000"', /22P05/],
    ['['.repeat(100_000), /nests too deep/],
  ]);
  assert.equal(await sql('SELECT data FROM texts ORDER BY 1'), '0\n1');
  assert.equal(await sql(`SELECT sum((data->'n')::int), count(*) FROM documents`), '3|3');
});

tableTest("JSON converts to the table's types", async ({ sql, rows, addExport }) => {
  // Each is a column's type, a JSON value, and the column as text.
  const cases = [
    ['boolean', 'true', 'true'],
    ['bigint', '-9223372036854775808', '-9223372036854775808'],
    ['bigint', '"9223372036854775807"', '9223372036854775807'],
    ['smallint', '1e2', '100'],
    ['text', '"-1 \\"2\\\\"', '-1 "2\\'],
    ['numeric', '12345678901234567890.123456789', '12345678901234567890.123456789'],
    ['numeric', '123456789012345678901234567890', '123456789012345678901234567890'],
    ['numeric(5,2)', '"1.5"', '1.50'],
    ['float8', '0.1', '0.1'],
    ['float8', '"NaN"', 'NaN'],
    ['bytea', '"AP8="', '\\x00ff'],
    ['jsonb', '"{\\"a\\": 1}"', '{"a": 1}'],
    ['jsonb', '{"a": [1.10, null, "\\t"]}', '{"a": [1.10, null, "\\t"]}'],
    ['timestamptz', '"2027-01-05T09:30:00+02:00"', '2027-01-05 07:30:00+00'],
    ['timestamptz', '"2027-01-05 09:30:00"', '2027-01-05 09:30:00+00'],
    ['timestamptz', '-1', '1969-12-31 23:59:59.999999+00'],
    ['timestamp', '"2027-01-05T09:30:00.5Z"', '2027-01-05 09:30:00.5'],
    ['timestamp', `${(((2027n * 16n + 1n) * 32n + 5n) * 32n + 9n) << 32n}`, '2027-01-05 09:00:00'],
    ['date', '"2027-01-05"', '2027-01-05'],
    ['date', '365', '1971-01-01'],
    ['time', '"09:30:00"', '09:30:00'],
    ['time', `${2 ** 32 + 2 * 2 ** 26 + 3 * 2 ** 20 + 4}`, '01:02:03.000004'],
    ['interval', '"P1DT2H"', '1 day 02:00:00'],
    ['inet', '"192.0.2.1"', '192.0.2.1/32'],
    ['positive', '7', '7'],
    ['text[]', '["a,b", "NULL", null, "}\\"\\\\", ""]', '{"a,b","NULL",NULL,"}\\"\\\\",""}'],
    ['bytea[]', '["AA=="]', '{"\\\\x00"}'],
    ['line_item', '{"Count": 2, "item": "a,\\")"}', '("a,"")",2,)'],
    ['line_item[]', '[{"tags": ["x y"]}]', '{"(,,\\"{\\"\\"x y\\"\\"}\\")"}'],
    ['text', 'null', null],
  ];
  const each = (write) => cases.map(write).join(', ');
  await sql(`CREATE DOMAIN positive AS int NOT NULL CHECK (VALUE > 0);
             CREATE TYPE line_item AS (item text, count int, tags text[]);
             CREATE TABLE typed (${each(([type], i) => `c${i} ${type}`)})`);
  const { send } = await addExport('typed', BY_TABLE);
  await send([`{${each(([, json], i) => `"c${i}": ${json}`)}}`]);
  const stored = await rows(`SELECT ARRAY[${each((_, i) => `c${i}::text`)}] AS texts FROM typed`);
  assert.deepEqual(stored, [{ texts: cases.map(([, , text]) => text) }]);
});

tableTest('absent fields take defaults, and unknown ones can be dropped', async (context) => {
  const { sql, addExport } = context;
  await sql(`CREATE TYPE size AS (width int);
             CREATE TABLE orders (id int GENERATED ALWAYS AS IDENTITY, count int DEFAULT 1,
               item text DEFAULT 'tea', size size DEFAULT ROW(0),
               twice int GENERATED ALWAYS AS (2 * count) STORED)`);
  const { send } = await addExport('orders', { ...BY_TABLE, dropUnknownFields: true }, ORDERED);
  const orders = [
    { count: 2, colour: 'red' },
    { ITEM: 'jam', size: { width: 3, height: 4 } },
    { count: 3, twice: 0 },
    {},
    { count: null, item: null, size: null },
  ];
  await send(keyed('k', asJson(orders)));
  assert.deepEqual((await sql('SELECT * FROM orders ORDER BY id')).split('\n'), [
    '1|2|tea|(0)|4',
    '2|1|jam|(3)|2',
    '3|3|tea|(0)|6',
    '4|1|tea|(0)|2',
    '5||||',
  ]);
});

tableTest('a bad row fails alone, for a reason that quotes none of it', async (context) => {
  const { broker, sql, addExport } = context;
  await sql(`CREATE TABLE owners (name text PRIMARY KEY);
    CREATE TABLE orders (id int PRIMARY KEY, item varchar(8), count smallint CHECK (count > 0),
      day date, local timestamp, at timestamptz, tags int[], message_id text,
      owner text REFERENCES owners DEFERRABLE INITIALLY DEFERRED,
      subscription_name text, publish_time timestamp, attributes text);
    CREATE FUNCTION vet() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
      RAISE NOTICE '%', NEW.item;
      IF NEW.item = 'private' THEN RAISE 'no %', NEW.item; END IF; RETURN NEW; END $$;
    CREATE TRIGGER vet BEFORE INSERT ON orders FOR EACH ROW EXECUTE FUNCTION vet()`);
  const { send } = await addExport('orders', { ...BY_TABLE, writeMetadata: true });
  const order = (fields) => JSON.stringify({ id: -1, ...fields });
  const refusals = [
    ['{"id": private', /not valid JSON/],
    ['["private"]', /expected a JSON object/],
    ['{"item": "private"}', /id: is required/],
    [`{"tags": ${'['.repeat(200)}${']'.repeat(200)}}`, /nests deeper/],
    [order({ private: 1 }), /field number 2 has no column/],
    [order({ item: 'a', ITEM: 'b' }), /item: two fields/],
    [order({ message_id: 'private' }), /clashes with the metadata/],
    [order({ item: 5 }), /item: expected a string/],
    [order({ item: 'private\0' }), /item: has a NUL/],
    [order({ item: 'private, and long' }), /item: .*too long/],
    [order({ count: 1.5 }), /count: expected a whole number/],
    [order({ count: 70_000 }), /count: .*out of range/],
    [order({ count: -1 }), /orders_count_check/],
    [order({ day: '2027-02-30' }), /day: .*out of range/],
    [order({ day: 1e15 }), /day: expected a date or time in range/],
    [order({ at: 'now' }), /at: expected YYYY/],
    [order({ local: '2027-01-05T09:30:00+02:00' }), /local: .*no time zone/],
    [order({ tags: '{1}' }), /tags: expected an array/],
    [order({ tags: [1, 'private'] }), /tags\[1\]: expected a whole number/],
    [order({ id: 0 }), /duplicate key.*orders_pkey/],
    [order({ owner: 'private' }), /foreign key.*orders_owner_fkey/],
    [order({ item: 'private' }), /trigger/],
  ];
  await assertRefused(context, send, (id) => order({ id }), refusals);
  assert.equal(await sql('SELECT count(*), min(id) FROM orders'), `${refusals.length}|0`);
  assert.doesNotMatch(broker.daemon.stderr, /private/);
});

tableTest('a value is a bad row whatever code its type refuses it with', async (context) => {
  const { api, broker, postgres, schema, sql, addExport } = context;
  await postgres.sql(`CREATE EXTENSION hstore SCHEMA ${schema}`);
  await sql(`CREATE TABLE notes (id int PRIMARY KEY, words tsvector, tags hstore, about regclass,
    kind regtype, step regproc, next bigint DEFAULT nextval('missing'::text), text text)`);
  const { topic, subscription, send } = await addExport('notes', BY_TABLE);
  const note = (fields) => JSON.stringify({ id: -1, next: 0, ...fields });
  await assertRefused(context, send, (id) => note({ id }), [
    [note({ words: "'private" }), /words: .*not valid/],
    [note({ words: "'private", _CHANGE_TYPE: 'UPSERT' }), /words: .*not valid/],
    [note({ tags: 'private=>' }), /tags: .*not valid/],
    [note({ about: 'private' }), /about: .*not valid/],
    [note({ kind: 'private(' }), /kind: .*not valid/],
    [note({ step: 'private' }), /step: .*not valid/],
  ]);

  // From a default, the last one's code means a broken table.
  await api.publish(topic, [note({ next: undefined, text: ', line 1, column text: ' })]);
  await untilExportState(broker, subscription, 'NOT_FOUND');
});

tableTest(
  'a bad row that its dead-letter topic refuses waits for its next try',
  async (context) => {
    const { api, broker, sql, addExport } = context;
    await sql(`CREATE TABLE steps (try serial, data text CHECK (data <> 'bad'))`);
    const attempts = 7;
    const unread = deadLettersTo(await api.addTopic('unread'), attempts);
    const fields = { ...unread, retryPolicy: undefined };
    const { topic, subscription } = await addExport('steps', {}, fields);
    await api.publish(topic, ['bad']);
    await until('the refusal', () => broker.daemon.stderr.includes('Dead letters stay'));
    await api.publish(topic, ['good']);
    await drained(broker, subscription, 1);
    assert.equal(await sql('SELECT last_value FROM steps_try_seq'), `${attempts + 1}`);
  },
);

tableTest('singling out bad rows costs a bounded number of tries for each row', async (context) => {
  const { api, broker, sql, addExport } = context;
  await sql(`CREATE TABLE numbers (try serial, n int CHECK (n % 40 <> 39))`);
  const { topic, subscription } = await addExport('numbers', BY_TABLE, ENDLESS_BACKOFF);
  await api.publish(topic, asJson(range(2000).map((n) => ({ n }))));
  await drained(broker, subscription, 50);
  const [count, tries] = (await sql('SELECT count(*), max(try) FROM numbers')).split('|');
  assert.equal(count, '1950');
  assert.ok(tries < 5 * 2000, `${tries} rows were tried`);
});

tableTest('with ordering, a bad row holds back only its own key', async (context) => {
  const { api, broker, sql, addExport } = context;
  await sql(`CREATE TABLE steps (n serial, data text CONSTRAINT picky CHECK (data <> 'a2'))`);
  const fields = { ...ORDERED, deadLetterPolicy: undefined, retryPolicy: undefined };
  const { topic, subscription } = await addExport('steps', {}, fields);
  await api.publish(topic, keyed('a', ['a1', 'a2', 'a3', 'a4']));
  await api.publish(topic, keyed('b', ['b1', 'b\0', 'b3']));
  await api.publish(topic, keyed('c', ['c1', 'c2']));
  await drained(broker, subscription, 5);
  await untilStatistics(broker, subscription, (now) => now.lastDeliveryError);
  assert.equal(await sql(`SELECT string_agg(data, ' ' ORDER BY data) FROM steps`), 'a1 b1 c1 c2');

  await sql('ALTER TABLE steps DROP CONSTRAINT picky');
  await drained(broker, subscription, 2);
  const ofA = `SELECT string_agg(data, ' ' ORDER BY n) FROM steps WHERE data LIKE 'a%'`;
  assert.equal(await sql(ofA), 'a1 a2 a3 a4');
});

tableTest('hostile-looking names and values stay data', async ({ sql, rows, addExport }) => {
  const table = `x"; DROP TABLE kept; --'\\{}`;
  const key = `k") FROM STDIN; DROP TABLE kept; --'{0}`;
  const quoted = (name) => `"${name.replaceAll('"', '""')}"`;
  await sql(`CREATE TABLE kept ();
             CREATE TABLE ${quoted(table)} (${quoted(key)} text PRIMARY KEY, number serial)`);
  const { send } = await addExport(table, BY_TABLE);
  const values = ["'); DROP TABLE kept; --", '\\.', '\n\\.\n', '\\N', 'a\tb\r\n', '$1 {} %s', ''];
  await send(asJson(values.map((value) => ({ [key]: value }))));
  await send(asJson(values.map((value) => ({ [key]: `${value}!`, _CHANGE_TYPE: 'UPSERT' }))));
  await send(asJson([{ [key]: values[0], _CHANGE_TYPE: 'DELETE' }]));
  assert.deepEqual(
    (await rows(`SELECT * FROM ${quoted(table)}`)).map((row) => row[key]).sort(),
    [...values.slice(1), ...values.map((value) => `${value}!`)].sort(),
  );
  assert.equal(await sql('SELECT count(*) FROM kept'), '0');
});

tableTest('create and update check the table', async ({ api, sql, schema, postgres }) => {
  await sql(`CREATE TABLE good (data text); CREATE TABLE no_data (body text);
    CREATE TABLE number_data (data int); CREATE TABLE needy (data text, more text NOT NULL);
    CREATE VIEW a_view AS TABLE good; CREATE UNLOGGED TABLE fleeting (data text);
    CREATE TABLE parted (data text) PARTITION BY HASH (data)`);
  await postgres.sql(`CREATE TABLE ${schema}.foreign_owned (data text)`);
  const topic = await api.addTopic('orders');
  const create = (fields, index) => api.addSubscription(`export${index}`, topic, fields);
  const named = (table) => ({ bigqueryConfig: { table } });

  await assertStatusForEach('INVALID_ARGUMENT', create, {
    'no dataset': named('shop.good'),
    'no table': named('shop.sales.'),
    'a NUL': toTable('good\0'),
    'a name that PostgreSQL would cut': toTable('g'.repeat(64)),
    "the broker's own table": toTable('_tidings_progress', BY_TABLE),
    'both schemas': toTable('good', { ...BY_TABLE, useTopicSchema: true }),
  });
  await assertStatusForEach('NOT_FOUND', create, { missing: toTable('missing') });
  await assertStatusForEach('PERMISSION_DENIED', create, {
    'an unmapped dataset': named('shop.other.good'),
    'no grant': toTable('foreign_owned'),
  });
  await assertStatusForEach('FAILED_PRECONDITION', create, {
    'no data column': toTable('no_data'),
    'a data column of another type': toTable('number_data'),
    'a column that nothing fills': toTable('needy'),
    'no metadata columns': toTable('good', { writeMetadata: true }),
    'no topic schema': toTable('good', { useTopicSchema: true }),
    'a view': toTable('a_view'),
    'an unlogged table': toTable('fleeting'),
  });
  await assertStatus('PERMISSION_DENIED', () =>
    api.rpc.CreateSubscription({
      name: subscriptionName('spy', 'mall'),
      topic,
      ...toTable('good'),
    }),
  );

  const subscription = await create(named('shop:sales.good'), 0);
  await assertStatus('NOT_FOUND', () => updateSubscription(api, subscription, toTable('missing')));
  await updateSubscription(api, subscription, toTable('parted'));
});

tableTest("INSERT is enough for another's partitioned table", async (context) => {
  const { postgres, schema, addExport } = context;
  const asAdmin = (script) => postgres.sql(script, { schema });
  await asAdmin(`CREATE TABLE parted (data text) PARTITION BY LIST (data);
                 CREATE TABLE part PARTITION OF parted FOR VALUES IN ('0');
                 GRANT INSERT ON parted TO tidings`);
  const { send } = await addExport('parted');
  await assertRefused(context, send, String, [['private', /no partition/]]);
  assert.equal(await asAdmin('TABLE part'), '0');

  await asAdmin('ALTER TABLE parted ENABLE ROW LEVEL SECURITY');
  await assertStatus('FAILED_PRECONDITION', () => addExport('parted', {}, { id: 'secured' }));
});

scopedTest('a malformed mapping stops the start, and its secret stays unsaid', async (scope) => {
  const file = path.join(scope.folder, 'destinations.yaml');
  const datasets = {
    'shop.sales': { projects: ['*'], connection: 'private-password' },
    'shop.url': { projects: ['*'], connection: 'postgresql://u:a@private-password@127.0.0.1/d' },
    sales: { projects: ['*'], connection: 'dbname=sales' },
  };
  writeFileSync(file, JSON.stringify({ datasets }), { mode: 0o600 });
  const daemon = scope.spawnDaemon(['--dev', '--listen', '127.0.0.1:0', '--destinations', file]);
  assert.notEqual(await daemon.ended(), 0);
  assert.equal(daemon.stderr.match(/connection is missing or malformed/g).length, 2);
  assert.match(daemon.stderr, /PROJECT\.DATASET/);
  assert.doesNotMatch(daemon.stderr, /private-password/);
});
