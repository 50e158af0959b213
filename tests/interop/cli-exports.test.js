// The tidings command's exports and transforms.
import assert from 'node:assert/strict';

import { cliTest } from './support/cli.js';
import { base64 } from './support/rest.js';
import { shopTest } from './support/shop.js';

const BACK_TO_PULL = / -> pull\n +Retries +after 1s to 1m -> at once\n$/;

const SHOUT = `- javascriptUdf:
    functionName: shout
    code: |
      function shout(message) {
        if (message.data === 'hush') return null;
        if (message.data === 'bang') throw new Error('too loud');
        return { data: message.data.toUpperCase() };
      }
`;

shopTest('a file export is made, changed and cleared', async ({ cli }) => {
  await cli.ok('topics create orders');
  const create = 'subscriptions create archive --topic orders --cloud-storage';
  await cli.fails(`${create}-file-prefix a`, 2, /needs --cloud-storage-bucket/);
  await cli.fails(`${create}-bucket lake --cloud-storage-max-bytes 5000`, 2, /with its unit/);
  await cli.fails(`${create}-bucket lake --cloud-storage-write-metadata`, 2, /format avro/);
  await cli.ok(
    `${create}-bucket gs://lake --cloud-storage-file-prefix ev- --cloud-storage-max-bytes 2MB`,
  );
  assert.match(await cli.ok('subscriptions list'), /^archive +orders +files /m);

  const update = 'subscriptions update archive';
  assert.match(
    await cli.ok(`${update} --cloud-storage-output-format avro --cloud-storage-write-metadata`),
    /text files lake\/ev-\*.* -> Avro files lake\/ev-\*, with metadata.*; ACTIVE\n$/,
  );
  assert.deepEqual((await cli.json('subscriptions describe archive')).cloudStorageConfig, {
    bucket: 'lake',
    filenamePrefix: 'ev-',
    maxDuration: '300s',
    maxBytes: 2 ** 21,
    maxMessages: 0,
    avroConfig: { writeMetadata: true, useTopicSchema: false },
    state: 'ACTIVE',
  });
  assert.match(await cli.ok(`${update} --clear-cloud-storage-config`), BACK_TO_PULL);
});

shopTest('a table export is made, changed and cleared', async ({ cli }) => {
  await cli.ok('topics create orders');
  const create = 'subscriptions create rows --topic orders --use-table-schema';
  await cli.fails(create, 2, /needs --bigquery-table/);
  await cli.ok(`${create} --bigquery-table shop.sales.orders --write-metadata`);
  await cli.ok('subscriptions update rows --no-write-metadata --drop-unknown-fields');
  assert.match(
    await cli.ok('subscriptions describe rows'),
    /^Delivery +rows of shop.sales.orders, by the table's schema, dropping unknown fields; ACTIVE$/m,
  );
  assert.match(await cli.ok('subscriptions update rows --clear-bigquery-config'), BACK_TO_PULL);
});

cliTest('transforms are put on topics and subscriptions, and taken off', async ({ cli }) => {
  const file = `--message-transforms-file ${cli.file('shout.yaml', SHOUT)}`;
  await cli.ok(`topics create orders ${file}`);
  await cli.ok('subscriptions create billing --topic orders');
  await cli.ok('publish orders tea');
  assert.match(await cli.ok('topics update orders --clear-message-transforms'), /shout.* -> none/);
  await cli.ok('publish orders jam');
  assert.equal(await cli.ok('pull billing --count 2'), 'TEA\njam\n');

  await cli.ok(`subscriptions update billing ${file}`);
  await cli.ok('publish orders bun');
  assert.equal(await cli.ok('pull billing --count 1'), 'BUN\n');

  const aiInference = {
    endpoint: 'projects/shop/locations/eu/endpoints/tagger',
    unstructuredInference: { parameters: { temperature: 0.5, stop: ['1'] } },
  };
  const transforms = [{ aiInference, disabled: true }];
  cli.file('tag.json', JSON.stringify(transforms));
  const updated = await cli.json('topics update orders --message-transforms-file tag.json');
  assert.deepEqual(updated.messageTransforms, transforms);
});

cliTest('transforms are validated and tried', async ({ cli }) => {
  const validate = 'message-transforms validate --message-transform-file -';
  assert.equal(await cli.ok(validate, SHOUT), 'The file has 1 valid transform.\n');
  await cli.fails(validate, 1, /SyntaxError/, 'javascript_udf: { function_name: f, code: "f(" }');
  await cli.fails(validate, 2, /line 2: .*nearest is function_name/, SHOUT.replace('Name', 'Nam'));
  await cli.fails(validate, 2, /line 1: a transform needs/, '- disabled: true');

  await cli.ok('topics create orders --message-transforms-file -', SHOUT);
  const test = 'message-transforms test --topic orders --message';
  assert.equal(await cli.ok(`${test} tea --attribute a=1`), 'Step 1: TEA  a=1\n');
  assert.equal(await cli.ok(`${test} hush`), 'Step 1: dropped\n');
  const failed = await cli.run(`${test} bang`);
  assert.match(failed.stdout, /^Step 1: failed: .*too loud/);
  assert.equal(failed.code, 1);
  assert.deepEqual(
    await cli.json('message-transforms test --message-transforms-file - --message tea', SHOUT),
    [{ transformedMessage: { data: base64('TEA') } }],
  );
});
