// Applying and exporting a file takes the rights of the ordinary calls, and is audited as they are.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import path from 'node:path';

import { subscriptionName, topicName } from './support/api.js';
import { emailOf, LoginBroker, loginTest, memberOf } from './support/login.js';
import { scopedTest } from './support/scope.js';
import { assertStatus } from './support/statuses.js';

const SHOP = 'projects/shop';
const QUEUE = 'topics: [{ name: orders }]\nsubscriptions:\n  - { name: billing, topic: orders }\n';
const policyFor = (member) =>
  `iam_policy: { bindings: [{ role: roles/pubsub.viewer, members: ['${member}'] }] }\n`;

const apply = (caller, text, fields = {}) =>
  caller.rpc.ApplyResources({ project: SHOP, file: Buffer.from(text), ...fields });
const exported = (caller, fields = {}) => caller.rpc.ExportResources({ project: SHOP, ...fields });

loginTest('one step that is not allowed stops the whole file', async ({ broker, admin }) => {
  const ann = await broker.addAccount('ann', { [SHOP]: 'editor' });
  const bo = await broker.addAccount('bo', { [SHOP]: 'viewer' });
  const secret = topicName('secret', 'bank');
  await admin.rpc.CreateTopic({ name: secret });

  for (const [caller, more, lacks] of [
    [bo, '', /line 1: .* lacks pubsub.topics.create/],
    [
      ann,
      `  - { name: spy, topic: ${secret} }`,
      /line 4: .* lacks pubsub.topics.attachSubscription/,
    ],
    [ann, `---\ntopics: [{ name: ${secret} }]`, /line 5: .* lacks pubsub.topics.get/],
    [ann, policyFor(memberOf('ann')), /line 4: .* lacks resourcemanager.projects.\wetIamPolicy/],
  ]) {
    await assert.rejects(apply(caller, QUEUE + more), { code: 7, details: lacks });
  }
  await assertStatus('PERMISSION_DENIED', () =>
    apply(ann, 'project: bank', { prune: true, dryRun: true }),
  );
  assert.deepEqual((await admin.rpc.ListTopics({ project: SHOP })).topics, []);
});

loginTest('each change is audited as its own call, and a dry run as none', async ({ broker }) => {
  const ann = await broker.addAccount('ann', { [SHOP]: 'editor' });
  const before = broker.auditLines.length;
  await apply(ann, QUEUE, { dryRun: true });
  await apply(ann, QUEUE);
  const billing = subscriptionName('billing');
  await apply(ann, 'topics: [{ name: orders }]', { prune: true, confirmedDeletions: [billing] });

  const lines = broker.auditLines.slice(before);
  assert.deepEqual(new Set(lines.map(({ account }) => account)), new Set([emailOf('ann')]));
  assert.deepEqual(
    lines.map(({ method, resource }) => [method.split('.').pop(), resource]),
    [
      ['ApplyResources', undefined],
      ['CreateTopic', topicName('orders')],
      ['CreateSubscription', billing],
      ['ApplyResources', undefined],
      ['DeleteSubscription', billing],
      ['ApplyResources', undefined],
    ],
  );
});

loginTest('an export has only what its caller may read', async ({ broker, admin }) => {
  const bo = await broker.addAccount('bo');
  await assert.rejects(apply(admin, policyFor(memberOf('nobody'))), /there is no account/);
  await apply(admin, `${QUEUE}${policyFor(memberOf('bo'))}---\nproject: bank\n${QUEUE}`);
  assert.match((await exported(admin)).file, /serviceAccount:bo@tidings.internal\n/);

  const { file, notes } = await exported(bo, { allProjects: true });
  assert.match(file, /name: billing/);
  assert.doesNotMatch(file, /bank|iam_policy/);
  assert.deepEqual(notes, ['policies that you may not read are left out']);
  await assertStatus('PERMISSION_DENIED', () => exported(bo, { project: 'projects/bank' }));
});

loginTest('a diff tells nothing of a schema that is not in the file', async ({ broker, admin }) => {
  const ann = await broker.addAccount('ann', { [SHOP]: 'editor' });
  const schema = 'projects/bank/schemas/payment';
  const { revisionId } = await admin.rpc.CreateSchema({
    parent: 'projects/bank',
    schemaId: 'payment',
    schema: { type: 'AVRO', definition: '{"type": "record", "name": "P", "fields": []}' },
  });
  await admin.rpc.CreateTopic({
    name: topicName('orders'),
    schemaSettings: { schema, encoding: 'JSON', firstRevisionId: revisionId },
  });
  const { changes } = await apply(ann, 'topics: [{ name: orders }]', { dryRun: true });
  assert.match(changes[0].diff, new RegExp(`first_revision_id: '?${revisionId}`));
});

scopedTest('a file that waits for its turn is dropped with its login', async (scope) => {
  const store = scope.ownLast(createServer().listen(0, '127.0.0.1'));
  await once(store, 'listening');
  const url = `http://127.0.0.1:${store.address().port}/lake`;
  const lake = { projects: ['shop'], s3: { url, access_key_id: 'id', secret_access_key: 'key' } };
  writeFileSync(path.join(scope.folder, 'to.yaml'), JSON.stringify({ buckets: { lake } }));
  const broker = new LoginBroker(scope, true);
  broker.spreadsConnections = false; // Each broker of a cluster has its own turns.
  await broker.start(['--destinations', 'to.yaml']);
  const ann = await broker.addAccount('ann', { [SHOP]: 'editor' });

  const files = '  - { name: files, topic: orders, cloud_storage_config: { bucket: lake } }';
  const slow = assert.rejects(apply(broker.admin, QUEUE + files));
  const [, check] = await once(store, 'request');
  const waiting = assertStatus('UNAUTHENTICATED', () => apply(ann, QUEUE));
  await ann.rpc.ListTopics({ project: SHOP }); // The file is ahead of this on their connection.
  await broker.revoke('ann', ann.credential);
  check.writeHead(403, { connection: 'close' }).end();
  await Promise.all([slow, waiting]);
  assert.deepEqual((await broker.admin.rpc.ListTopics({ project: SHOP })).topics, []);
});
