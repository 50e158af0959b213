// Exports and push while their topics change owners.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';

import { PROJECT } from './support/api.js';
import { BUCKET, DirectoryBucket, linesIn, toFiles, untilDraft } from './support/buckets.js';
import { clusterTests } from './support/cluster.js';
import { drained, untilExportState, untilStatistics } from './support/exports.js';
import { numbered } from './support/messages.js';
import { acknowledge, keepWaiting, pushingTo, startEndpoint } from './support/push-endpoint.js';
import { SANITIZED } from './support/settings.js';
import { DATASET, toTable } from './support/tables.js';
import { until } from './support/waiting.js';

const clusterTest = clusterTests();
const SHORT_LEASE = SANITIZED ? '6s' : '1s';

// Its body is given two brokers with the same destinations, of which `owner` gets the first topic.
// The dataset has the table `events`.
function sinkTest(name, body, lease = undefined) {
  async function run({ cluster, postgres, scope }) {
    const database = await postgres.addDatabase();
    const sql = (script) => postgres.sql(script, { role: 'tidings', database });
    await sql('CREATE TABLE events (data text)');
    const bucket = new DirectoryBucket(path.join(scope.folder, 'bucket'));
    const dataset = { projects: [PROJECT], connection: postgres.connection(database) };
    const destinations = {
      buckets: { [BUCKET]: bucket.mapping },
      datasets: { [DATASET]: dataset },
    };
    const file = path.join(scope.folder, 'destinations.yaml');
    fs.writeFileSync(file, JSON.stringify(destinations), { mode: 0o600 });
    const add = () => cluster.add({ flags: ['--destinations', file], lease });
    const owner = await add();
    const topic = await owner.api.addTopic('orders');
    const other = await add();
    await cluster.settled();
    assert.equal(await cluster.ownerOf(topic), owner);
    await body({ cluster, scope, sql, bucket, topic, owner, other, api: other.api });
  }
  clusterTest(name, run, { size: 0 });
}

const assertEvents = async (sql, count) =>
  assert.equal(await sql('SELECT count(*), count(DISTINCT data) FROM events'), `${count}|${count}`);

// Returns the function that unlocks it.
async function lockTable(sql, table) {
  await sql('CREATE TABLE gate AS SELECT 1');
  const holding = sql(`BEGIN; LOCK ${table}; DO $$ BEGIN
    WHILE EXISTS (SELECT FROM gate) LOOP PERFORM pg_sleep(0.02); END LOOP; END $$; COMMIT`);
  await untilSessionWaits(sql, 'PgSleep');
  return () => Promise.all([sql('DELETE FROM gate'), holding]);
}

const untilSessionWaits = (sql, event) =>
  until(`a session that waits for ${event}`, () =>
    sql(`SET ROLE admin; SELECT pid FROM pg_stat_activity
         WHERE wait_event = '${event}' AND datname = current_database()`),
  );

// A stop waits for whatever the broker's sinks have in hand.
async function wakeAndStop(cluster, broker) {
  cluster.resume(broker);
  await cluster.settled();
  await cluster.stop(broker);
}

// An export uses the first of these tables before its first transaction, and the second within it.
for (const [when, table] of [
  ['before', '_tidings_progress'],
  ['within', 'events'],
]) {
  sinkTest(
    `an owner that froze ${when} a transaction neither repeats rows nor holds them up`,
    async ({ cluster, sql, topic, owner, other, api }) => {
      const subscription = await api.addSubscription('rows', topic, toTable('events'));
      const unlock = await lockTable(sql, table);
      await api.publish(topic, numbered(100));
      await untilSessionWaits(sql, 'relation');
      cluster.pause(owner);
      await unlock();
      await cluster.settled();
      assert.equal((await drained(other, subscription)).lastDeliveryError, null);

      // With this, the new owner erases its note of the first hundred.
      await api.publish(topic, ['later']);
      await drained(other, subscription);
      await wakeAndStop(cluster, owner);
      await assertEvents(sql, 101);
    },
    SHORT_LEASE,
  );
}

sinkTest('handovers under load repeat no row, line or push', async (given) => {
  const { cluster, scope, sql, bucket, topic, owner, other } = given;
  const endpoint = await startEndpoint(scope);
  const sinks = { rows: toTable('events'), lines: toFiles(), pushes: pushingTo(endpoint) };
  const [rows, lines, pushes] = await Promise.all(
    Object.entries(sinks).map(([id, fields]) => other.api.addSubscription(id, topic, fields)),
  );
  const published = [];
  for (const [leaving, staying] of [
    [owner, other],
    [other, owner],
  ]) {
    await publishSome(staying);
    await untilDraft(leaving, 2);
    let hasLeft = false;
    const stopping = cluster.stop(leaving).finally(() => (hasLeft = true));
    while (!hasLeft) await publishSome(staying);
    await stopping;
    if (leaving === owner) await cluster.restart(leaving);
    await cluster.settled();
  }
  await Promise.all([rows, pushes].map((subscription) => drained(owner, subscription)));
  await untilStatistics(owner, lines, (now) => now.outstandingMessages === now.backlogMessages);
  await cluster.stop(owner);
  await assertEvents(sql, published.length);
  assert.deepEqual(linesIn(bucket.files()).sort(), published.sort());
  assert.deepEqual(endpoint.texts().sort(), published);

  async function publishSome({ api }) {
    const texts = numbered(5, `${published.length}-`);
    await api.publish(topic, texts);
    published.push(...texts);
  }
});

sinkTest(
  'a former owner that wakes up pushes nothing more',
  async ({ cluster, scope, topic, owner, other, api }) => {
    const endpoint = await startEndpoint(scope, keepWaiting);
    const subscription = await api.addSubscription('pushes', topic, pushingTo(endpoint));
    await api.publish(topic, numbered(200));
    const isAllSent = ({ outstandingMessages: out }) => out > 0 && out === endpoint.pushes.length;
    await untilStatistics(other, subscription, isAllSent);
    cluster.pause(owner);
    endpoint.pushes.forEach(acknowledge);
    endpoint.handle = acknowledge;
    await cluster.settled();
    await drained(other, subscription);
    assert.equal(new Set(endpoint.texts()).size, 200);

    const count = endpoint.pushes.length;
    await wakeAndStop(cluster, owner);
    assert.equal(endpoint.pushes.length, count);
  },
  SHORT_LEASE,
);

sinkTest("an export's state shows on every broker, and moves with it", async (given) => {
  const { cluster, sql, topic, owner, other, api } = given;
  const subscription = await api.addSubscription('rows', topic, toTable('events'));
  await sql('ALTER TABLE events RENAME data TO body');
  await api.publish(topic, ['tea']);
  await untilExportState(other, subscription, 'SCHEMA_MISMATCH');
  await cluster.restart(owner);
  await untilExportState(owner, subscription, 'SCHEMA_MISMATCH');
  await sql('ALTER TABLE events RENAME body TO data');
  for (const broker of cluster.brokers) await untilExportState(broker, subscription, 'ACTIVE');
  await drained(owner, subscription);
  await assertEvents(sql, 1);
});

sinkTest("another machine's draft is removed only once it is old", async (given) => {
  const { bucket, topic, owner, api } = given;
  const drafts = path.join(bucket.directory, '.tidings-drafts');
  fs.mkdirSync(drafts);
  for (const [name, minutes] of Object.entries({ '.in-use': 15, '.left-behind': 70 })) {
    const time = new Date(Date.now() - minutes * 60_000);
    fs.writeFileSync(path.join(drafts, name), 'tea\n');
    fs.utimesSync(path.join(drafts, name), time, time);
  }
  await api.addSubscription('lines', topic, toFiles());
  await api.publish(topic, ['cake']);
  await untilDraft(owner, 'cake\n'.length);
  const left = fs.readdirSync(drafts).filter((name) => name.includes('-'));
  assert.deepEqual(left, ['.in-use']);
});
