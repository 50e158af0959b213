// Deletes all that a cluster holds, and checks that its rows and objects go.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';

import grpc from '@grpc/grpc-js';

import { PROJECT } from '../../interop/support/api.js';
import { PATIENCE_MS } from '../../interop/support/settings.js';
import { until } from '../../interop/support/waiting.js';

const KINDS = ['Snapshot', 'Subscription', 'Topic'];

// A broker tries the bucket under this one name. If S3 stops meanwhile, it stays until the next start.
const START_UP_PROBE = /\/0{16}-0$/;

// An upload that was given up is deleted after 40 s, and again a minute later.
const RECLAIMING_MS = 100_000 + PATIENCE_MS;
const PAUSE_MS = 250;

// By table, the small rows that outlast this wait by design: marks of what was erased, for brokers
// that are behind, of uploads that could still land, and of which objects are the database's own.
const TOMBSTONES = {
  catalog: 'value IS NULL',
  erased_partitions: 'true',
  objects: 'NOT is_claimed',
  own_lineages: 'true',
};

// Takes a condition for each table, and gives a count for each.
async function countRows(database, conditions) {
  const counts = conditions.map(
    ([table, condition]) => `(SELECT count(*) FROM ${table} WHERE ${condition}) AS ${table}`,
  );
  return JSON.parse(await database.sql(`SELECT to_json(counts) FROM (SELECT ${counts}) counts`));
}

// By table, for all that there are.
export async function liveRows(database) {
  const tables = await database.sql(
    'SELECT tablename FROM pg_tables WHERE schemaname = current_schema',
  );
  const isLive = (table) => [table, `NOT (${TOMBSTONES[table] ?? false})`];
  return countRows(database, tables.split('\n').map(isLive));
}

async function deleteAll(api) {
  for (const kind of KINDS) {
    const field = kind.toLowerCase();
    const listed = await api.rpc[`List${kind}s`]({ project: `projects/${PROJECT}` });
    for (const { name } of listed[`${field}s`]) {
      await api.rpc[`Delete${kind}`]({ [field]: name }).catch((error) => {
        if (error.code !== grpc.status.NOT_FOUND) throw error; // An earlier try may have done it.
      });
    }
  }
}

/**
 * Leaves a backlog to be deleted too, whose owner is killed as soon as that is confirmed. Returns
 * the counts of tombstones.
 * @param {import('./cluster-harness.js').ClusterHarness} harness
 * @param {Record<string, number>} emptyCounts What liveRows() gave before there were any topics.
 */
export async function deleteAndReclaim(harness, emptyCounts) {
  const { cluster, database, bucket, bulky } = harness;
  await (bucket ? harness.untilNewObject() : harness.untilServed([bulky], cluster.brokers));
  const objects = async () => (await bucket?.objects()) ?? [];
  const leftovers = async () => {
    const counts = Object.entries(await liveRows(database));
    return [
      ...counts
        .filter(([table, count]) => count > emptyCounts[table])
        .map(([table, count]) => `${count - emptyCounts[table]} rows of ${table}`),
      ...(await objects()).map(({ name }) => name).filter((name) => !START_UP_PROBE.test(name)),
    ];
  };
  assert.notDeepEqual(await leftovers(), []);

  const owner = await cluster.ownerOf(bulky.topic);
  await harness.insist('the deletions', deleteAll);
  await cluster.kill(owner);
  let left;
  await until(
    () => `these to be reclaimed: ${left.join(', ')}`,
    async () => (left = await leftovers()).length === 0 || sleep(PAUSE_MS, false),
    RECLAIMING_MS,
  );
  return countRows(database, Object.entries(TOMBSTONES));
}
