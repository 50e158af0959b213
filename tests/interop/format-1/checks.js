// Checks a broker against what the sample of format 1 holds.
import assert from 'node:assert/strict';
import { chmodSync, cpSync, readFileSync } from 'node:fs';
import path from 'node:path';

import * as contents from './contents.js';
import { assertRefused, INVALID } from '../support/ack-refusals.js';
import { streamRequests } from '../support/extensions.js';
import { expectNothing, rewind, snapshotName } from '../support/features.js';
import { signedToken } from '../support/login.js';
import { assertError, publishBody } from '../support/rest.js';
import { assertStatus } from '../support/statuses.js';

const { nameOf, SAMPLE } = contents;

// What the broker that made the sample chose: ids, times, etags and keys.
const RECEIPTS = JSON.parse(readFileSync(path.join(SAMPLE, 'receipts.json')));

const ALL_ORDERS = contents.ORDERS.map(({ attributes }) => attributes.name);

// Later builds may show more fields.
function assertHas(actual, expected, where) {
  if (typeof expected !== 'object') return assert.equal(actual, expected, where);
  for (const [key, value] of Object.entries(expected)) {
    assertHas(actual?.[key], value, `${where}.${key}`);
  }
}

// Pulls what is ready, which must be the messages with these names, and returns them by name.
async function expectNames({ api, project }, subscription, names) {
  const received = await api.pullAll(project.subscription(subscription), names.length);
  assert.deepEqual(received.map(nameOf).sort(), [...names].sort(), subscription);
  return Object.fromEntries(received.map((one) => [nameOf(one), one]));
}

function assertUnchanged({ message }, published, receipts) {
  const { messageId, publishTime } = receipts.messages[published.attributes.name];
  const { data, attributes, orderingKey, publishTime: time } = message;
  assert.deepEqual({ data: Buffer.from(data), attributes, orderingKey }, published);
  assert.equal(message.messageId, messageId);
  assert.equal(time.seconds * 1000 + Math.floor(time.nanos / 1e6), Date.parse(publishTime));
}

async function checkResources({ project, receipts }) {
  const expected = {
    topics: contents.topicsOf(project, receipts.revisions),
    subscriptions: { ...contents.subscriptionsOf(project), orphan: { topic: '_deleted-topic_' } },
    snapshots: { before: { topic: project.topic('orders'), labels: contents.SNAPSHOT_LABELS } },
  };
  for (const [kind, resources] of Object.entries(expected)) {
    const listed = (await project.get(`/${kind}`))[kind];
    const byId = Object.fromEntries(listed.map((one) => [path.basename(one.name), one]));
    assert.deepEqual(Object.keys(byId).sort(), Object.keys(resources).sort());
    assertHas(byId, resources, kind);
  }
  for (const resource of contents.POLICY_PATHS) {
    const { bindings, etag } = await project.get(`${resource}:getIamPolicy`);
    assert.deepEqual([bindings, etag], [contents.BINDINGS, receipts.etags[resource]]);
  }
}

async function checkSchemas(sample) {
  const { api, project, receipts } = sample;
  for (const [id, definitions] of Object.entries(contents.SCHEMAS)) {
    const { schemas } = await project.get(`/schemas/${id}:listRevisions?view=FULL`);
    assert.deepEqual(
      schemas.reverse().map(({ revisionId, definition }) => [revisionId, definition]),
      definitions.map((definition, i) => [receipts.revisions[id][i], definition]),
    );
  }
  const misfit = project.send('POST', '/topics/checked:publish', publishBody('{}'));
  await assertError(misfit, 'INVALID_ARGUMENT', /Order.item/);

  await expectNames(sample, 'replayable', []);
  await rewind(api, project.subscription('replayable'));
  const { message } = (await expectNames(sample, 'replayable', ['checked'])).checked;
  assert.deepEqual(Buffer.from(message.data), contents.CHECKED.data);
  assert.equal(message.attributes.googclient_schemarevisionid, receipts.revisions.order[0]);
}

async function checkBacklogs(sample) {
  const { api, project, receipts } = sample;
  await expectNames(sample, 'plain', ['jam', 'egg', 'ann-1', 'bob-1', 'ann-3', 'late']);
  await expectNames(sample, 'filtered', ['tea', 'oil', 'late']);
  const ordered = await expectNames(sample, 'ordered', ['bob-1', 'ann-2', 'ann-3', 'late']);
  const ann = Object.keys(ordered).filter((name) => name.startsWith('ann'));
  assert.deepEqual(ann, ['ann-2', 'ann-3']);
  const { orphan } = await expectNames(sample, 'orphan', ['orphan']);
  assertUnchanged(orphan, contents.ORPHAN, receipts);
  await assertStatus('FAILED_PRECONDITION', () => api.pullNow(project.subscription('detached')));

  assert.equal((await project.get('/subscriptions/paused:statistics')).paused, true);
  await project.post('/subscriptions/paused:resume');
  const all = await expectNames(sample, 'paused', ALL_ORDERS);
  for (const one of contents.ORDERS) assertUnchanged(all[one.attributes.name], one, receipts);
}

async function checkEncryption(sample) {
  const { api, project, receipts } = sample;
  const all = await expectNames(sample, 'sealed', ['old-key', 'new-key']);
  for (const one of contents.SEALED) assertUnchanged(all[one.attributes.name], one, receipts);

  // Ids and keys must hash as they did: the repeat is dropped, and the new message waits its turn.
  const [first, second] = contents.SEALED;
  const [repeatId] = await api.publish(project.topic('sealed'), [first, second]);
  assert.equal(repeatId, receipts.messages['old-key'].messageId);
  await expectNames(sample, 'sealed', []);
  await api.ack(project.subscription('sealed'), Object.values(all));
  await expectNames(sample, 'sealed', ['new-key']);
}

async function checkAccount({ broker, project, receipts }) {
  for (const token of [receipts.token, await signedToken(receipts.key)]) {
    const caller = broker.callerWith(token);
    await caller.publish(project.topic('sealed'), ['by the grant on the topic']);
    await caller.pull(project.subscription('sealed')); // By the grant on the project.
    await caller.rpc.ListTopics({ project: 'projects/another' }); // By the grant on the broker.
    await assertStatus('PERMISSION_DENIED', () => caller.publish(project.topic('dead'), ['no']));
  }
  const revoked = broker.callerWith(receipts.revokedToken);
  await assertStatus('UNAUTHENTICATED', () => revoked.publish(project.topic('sealed'), ['no']));
}

async function checkExactlyOnce(sample) {
  const { api, project, receipts } = sample;
  const once = project.subscription('once');
  await api.ack(once, [{ ackId: receipts.winningAckId }]);
  const loser = [{ ackId: receipts.losingAckId }];
  await assertRefused(api.ack(once, loser), INVALID, loser);

  // A lease was running. Whether it still does depends on the date.
  const [jam] = (await project.get('/subscriptions/once:peek')).messages;
  assert.deepEqual([nameOf(jam), jam.failedAttempts], ['jam', jam.leased ? undefined : 1]);
  if (jam.leased) await api.nack(once, [{ ackId: receipts.leasedAckId }]);
  await expectNames(sample, 'once', ['jam', 'late']);
}

async function checkDeadLetters(sample) {
  const { project, receipts } = sample;
  const { tea, bun } = await expectNames(sample, 'fragile', ['tea', 'bun', 'late']);
  assert.deepEqual([tea.deliveryAttempt, bun.deliveryAttempt], [3, 1]);
  assert.notEqual(bun.message.messageId, receipts.messages.bun.messageId);
  const { deadLetteredMessages } = await project.get('/subscriptions/fragile:statistics');
  assert.equal(deadLetteredMessages, '2');
  const { jam } = await expectNames(sample, 'dead', ['jam']);
  assert.equal(jam.message.attributes.CloudPubSubDeadLetterSourceSubscription, 'fragile');
}

async function checkSeeks(sample) {
  const { api, project } = sample;
  const subscription = project.subscription('plain');
  await api.rpc.Seek({ subscription, snapshot: snapshotName('before', project.id) });
  await expectNames(sample, 'plain', ['jam', 'oil', 'egg', 'ann-1', 'bob-1', 'ann-3', 'late']);
  await rewind(api, subscription);
  await expectNames(sample, 'plain', ALL_ORDERS); // Without the copy that was redriven.
}

async function checkPublishing(sample) {
  const { api, project, receipts } = sample;
  const topic = project.topic('orders');
  const idOf = ({ attributes }) => receipts.messages[attributes.name].messageId;
  const [deduplicated] = contents.PUBLISHED;
  assert.deepEqual(await api.publish(topic, [deduplicated]), [idOf(deduplicated)]);
  const { ids } = await streamRequests(api, topic, [[1, contents.STREAMED]]);
  assert.deepEqual(ids.flat().map(String), contents.STREAMED.map(idOf));
  await expectNothing(api, project.subscription('paused'));

  const [fresh] = await api.publish(topic, [contents.LATE]);
  for (const { messages } of Object.values(RECEIPTS.projects)) {
    assert.ok(BigInt(fresh) > BigInt(messages.late.messageId));
  }
  await expectNames(sample, 'filtered', ['late']);

  // A key must hash as it did, or its new message would overtake those that are still out.
  await api.publish(topic, contents.STREAMED.slice(0, 1));
  await expectNames(sample, 'ordered', ['late']);
}

// Returns the path of its keyring.
export function copySample(scope, dataDir) {
  cpSync(path.join(SAMPLE, 'data'), dataDir, { recursive: true });
  const keyring = path.join(scope.folder, 'keyring.yaml');
  cpSync(path.join(SAMPLE, 'keyring.yaml'), keyring);
  chmodSync(keyring, 0o600);
  return keyring;
}

export async function checkSample(scope, broker) {
  const published = await fetch(`http://${broker.address}/.well-known/jwks.json`);
  assertHas(await published.json(), RECEIPTS.signingKeys, 'jwks');
  for (const id of contents.PROJECTS) {
    const project = scope.own(new contents.Project(broker, id));
    const sample = { broker, api: broker.admin, project, receipts: RECEIPTS.projects[id] };
    await checkResources(sample);
    await checkSchemas(sample);
    await checkBacklogs(sample);
    await checkEncryption(sample);
    await checkAccount(sample);
    await checkExactlyOnce(sample);
    await checkDeadLetters(sample);
    await checkSeeks(sample);
    await checkPublishing(sample);
  }
}
