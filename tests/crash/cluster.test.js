// scripts/cluster-faults does the same at full size, and with S3.
import assert from 'node:assert/strict';
import { describe } from 'node:test';

import { LONG_LEASE } from '../interop/support/cluster.js';
import { scopedTest } from '../interop/support/scope.js';
import { PATIENCE_MS, SANITIZED } from '../interop/support/settings.js';
import { FAULTS, SURVIVABLE_KINDS } from './support/cluster-faults.js';
import { ClusterHarness } from './support/cluster-harness.js';
import { restartInTurn } from './support/rolling-restart.js';

const SEED = Number(process.env.CRASH_SEED ?? 1);
const KINDS = SURVIVABLE_KINDS.filter((kind) => !FAULTS[kind].needsBucket);

// A lease that runs out by accident is just one more fault, but there must be progress in between.
const SHORT_LEASE = SANITIZED ? '3s' : '1s';

function harnessTest(name, body) {
  const start = async (scope) => {
    const harness = new ClusterHarness(scope, SEED);
    await harness.start({ lease: SHORT_LEASE });
    await body(harness);
  };
  scopedTest(name, start, { timeout: 10 * PATIENCE_MS });
}

// Much of a run is waiting.
describe('a cluster', { concurrency: SANITIZED ? 2 : 3 }, () => {
  for (const hitsDatabase of [true, false]) {
    const kinds = KINDS.filter((kind) => (FAULTS[kind].hitsDatabase ?? false) === hitsDatabase);
    harnessTest(`loses nothing to ${kinds.join(', ')}`, async (harness) => {
      await harness.run(kinds, kinds.length);
      await harness.finish();
    });
  }

  // With no load, since that would find one of many consequences first.
  harnessTest('loses data to a lagging standby, and the harness finds that', async (harness) => {
    const fault = FAULTS['promote-lagging-standby'];
    await fault.prepare(harness);
    await harness.audit();
    await fault.inflict(harness);
    await harness.untilServedByAll();
    await assert.rejects(harness.audit(), /has lost the confirmed message/);
  });

  // No lease runs out in the time that this may take, so topics must be handed over.
  scopedTest("shows Google's client no error in a rolling restart", async (scope) => {
    await restartInTurn(scope, { lease: LONG_LEASE, rounds: 1 });
  });
});
