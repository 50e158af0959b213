import assert from 'node:assert/strict';

import { FAULTS, SURVIVABLE_KINDS } from '../crash/support/cluster-faults.js';
import { ClusterHarness } from '../crash/support/cluster-harness.js';
import { CLIENT_LEASE_SECONDS, restartInTurn } from '../crash/support/rolling-restart.js';
import { scopedTest } from '../interop/support/scope.js';
import { quantile } from './level.js';
import { readFlags, wholeNumber } from './options.js';

const FAILOVER_LIMIT_SECONDS = 5;
const ENOUGH_FOR_EVERY_PATH = 50; // A shorter run may happen never to move the topic with objects.

const flags = readFlags(
  `Usage: scripts/cluster-faults [FLAGS]

Runs three brokers under load, on PostgreSQL with a synchronous standby and on SeaweedFS, and puts
them through faults. Fails if anything confirmed is lost, if order or exactly-once is broken, or if
rows or objects are left in the end. TIDINGSD names another daemon to run.

  --faults N       200 by default
  --seed S         chooses their order and their targets; 1 by default
  --kinds A,B      by default all but promote-lagging-standby, which loses data and must fail
  --lease 1s       the brokers' lease during those faults
  --timed-kills N  10 more kills at the default lease, each to be over in ${FAILOVER_LIMIT_SECONDS} s
  --rounds N       3 rolling restarts under Google's Node client

A count of 0 leaves its part out. docs/reliability.md describes the kinds:
  ${Object.keys(FAULTS).join('\n  ')}`,
  {
    faults: wholeNumber({ usual: 200, least: 0 }),
    seed: wholeNumber({ usual: 1, least: 0 }),
    kinds: {
      usual: SURVIVABLE_KINDS.join(),
      read: (text) =>
        text.split(',').every((kind) => Object.hasOwn(FAULTS, kind)) ? text.split(',') : undefined,
      hint: 'kinds from the list below, with commas between them',
    },
    lease: { usual: '1s', read: (text) => text }, // The daemon checks it.
    'timed-kills': wholeNumber({ usual: 10, least: 0 }),
    rounds: wholeNumber({ usual: 3, least: 0 }),
  },
);

function part(count, name, body) {
  if (count > 0) scopedTest(name, body, { timeout: Infinity });
}

function printProgress(harness) {
  let count = 0;
  return (kind, seconds) => {
    const { publishes, acks } = harness.workload.totals;
    const cells = [
      `${++count}`.padStart(4),
      kind.padEnd(20),
      `${seconds.toFixed(1)} s`.padStart(7),
    ];
    console.log(`${cells.join(' ')}   ${publishes} messages and ${acks} acks so far`);
  };
}

part(flags.faults, `${flags.faults} faults lose nothing (seed ${flags.seed})`, async (scope) => {
  const harness = new ClusterHarness(scope, flags.seed);
  await harness.start({ lease: flags.lease, withBucket: true });
  const deck = flags.kinds.flatMap((kind) => (FAULTS[kind].isSlow ? [kind] : [kind, kind, kind]));
  await harness.run(deck, flags.faults, printProgress(harness));
  await harness.finish();
  if (flags.faults < ENOUGH_FOR_EVERY_PATH || !flags.kinds.includes('kill')) return;
  assert.ok(harness.readsAfterMoves > 0, 'no new owner read an object');
  assert.ok(harness.deadLettersAcrossOwners > 0, 'no dead letter went to another broker');
});

const kills = flags['timed-kills'];
part(
  kills,
  `a dead broker's topics serve again within ${FAILOVER_LIMIT_SECONDS} s`,
  async (scope) => {
    const harness = new ClusterHarness(scope, flags.seed);
    await harness.start({ lease: null });
    await harness.run(['kill'], kills, printProgress(harness));
    const [median, worst] = [
      quantile(harness.failoverSeconds, 0.5),
      Math.max(...harness.failoverSeconds),
    ];
    scope.note(
      `From a kill until each of the broker's topics had confirmed a publish, at the default lease: ` +
        `median ${median.toFixed(2)} s, worst ${worst.toFixed(2)} s of ${kills}`,
    );
    assert.ok(worst <= FAILOVER_LIMIT_SECONDS, `a failover took ${worst.toFixed(2)} s`);
  },
);

part(flags.rounds, "rolling restarts show Google's client no error", async (scope) => {
  const delaySeconds = await restartInTurn(scope, { lease: null, rounds: flags.rounds });
  assert.ok(delaySeconds < CLIENT_LEASE_SECONDS, 'a message had to wait out its lease');
});
