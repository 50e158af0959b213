// What can befall a cluster. Each fault proves that it has bitten, and then ends.
import assert from 'node:assert/strict';

import { timed, until } from '../../interop/support/waiting.js';

/**
 * @typedef {import('./cluster-harness.js').ClusterHarness} Harness
 * @typedef {import('./cluster-harness.js').Target} Target
 *
 * @typedef {object} Fault
 * @property {(harness: Harness, target: Target) => Promise<void>} inflict Strikes before its first
 *   wait, while publishes to the target are under way.
 * @property {(harness: Harness) => Promise<void>} [prepare]
 * @property {boolean} [hitsDatabase]
 * @property {boolean} [needsBucket]
 * @property {boolean} [isSlow] It waits for timeouts that do not follow the lease.
 */

const othersThan = (victim, { cluster }) => cluster.brokers.filter((broker) => broker !== victim);

// Waits until the others serve the victim's topics, and have found its lease run out. Returns the
// seconds that the former took.
async function untilTakenOver(harness, { victim, queues }) {
  const others = othersThan(victim, harness);
  const { seconds } = await timed(() => harness.untilServed(queues, others));
  const isGone = ({ brokers }) => brokers.every(({ address }) => address !== victim.address);
  await harness.untilStatus(`${victim.address} to lose its lease`, isGone, others);
  return seconds;
}

const brokenConnections = (relays) => relays.reduce((sum, { broken }) => sum + broken, 0);

// Does `action`, which must cost each of `brokers` a connection to the database.
async function disconnecting(harness, brokers, action) {
  const routes = brokers.map((broker) => harness.relaysOf.get(broker));
  const before = routes.map(brokenConnections);
  await action();
  await until('connections to the database to break', () =>
    routes.every((relays, index) => brokenConnections(relays) > before[index]),
  );
}

/** @param {'reset' | 'silence'} how */
const cutOff = (how) => ({
  async inflict(harness, target) {
    const relays = harness.relaysOf.get(target.victim);
    try {
      for (const relay of relays) relay[how]();
      await untilTakenOver(harness, target);
      const { status } = await fetch(`http://${target.victim.address}/readyz`);
      assert.equal(status, 503, 'a broker without its lease says that it is ready');
    } finally {
      for (const relay of relays) relay.mend();
    }
  },
});

const onDatabase = (action) => ({
  hitsDatabase: true,
  prepare: ({ database }) => database.protected(),
  inflict: (harness) =>
    disconnecting(harness, harness.cluster.brokers, () => action(harness.database, harness)),
});

// As a supervisor does, within its lease.
async function killAndRestart({ cluster }, { victim }) {
  await cluster.kill(victim);
  await cluster.restart(victim);
}

const stopS3 = (meanwhile) => ({
  needsBucket: true,
  isSlow: true,
  prepare: (harness) => harness.untilNewObject(),
  async inflict(harness, target) {
    const { bucket } = harness;
    const { unanswered } = bucket.counts;
    const hasBitten = () => bucket.counts.unanswered > unanswered;
    await Promise.all([
      harness.publishLargeUntil('a request to S3 to fail', hasBitten),
      bucket.kill(),
    ]);
    await Promise.all([bucket.revive(), meanwhile(harness, target)]);
  },
});

/** @type {Record<string, Fault>} */
const SURVIVABLE = {
  kill: {
    async inflict(harness, target) {
      const dying = harness.cluster.kill(target.victim);
      const [seconds] = await Promise.all([untilTakenOver(harness, target), dying]);
      harness.failoverSeconds.push(seconds);
      await harness.cluster.restart(target.victim);
    },
  },

  'kill-and-restart': { inflict: killAndRestart },

  pause: {
    async inflict(harness, target) {
      harness.cluster.pause(target.victim);
      await untilTakenOver(harness, target).finally(() => harness.cluster.resume(target.victim));
    },
  },

  'cut-by-reset': cutOff('reset'),
  'cut-by-silence': cutOff('silence'),

  // The owner stays, and cannot know what became of its commits.
  'reset-once': {
    inflict: (harness, { victim }) =>
      disconnecting(harness, [victim], () => {
        for (const relay of harness.relaysOf.get(victim)) {
          relay.reset();
          relay.mend();
        }
      }),
  },

  'restart-postgres': onDatabase((database) => database.restart('stop')),
  'kill-postgres': onDatabase((database) => database.restart('kill')),
  'promote-standby': onDatabase((database) => database.failOver()),
  'lose-primary-machine': {
    ...onDatabase((database, harness) => database.loseMachine(() => harness.untilServedByAll())),
    isSlow: true,
  },

  'stop-s3': stopS3(() => {}),
  // Its successor has nothing in memory, and cannot read what is in S3.
  'stop-s3-and-kill': stopS3(killAndRestart),
};

export const SURVIVABLE_KINDS = Object.keys(SURVIVABLE);

/** @type {Record<string, Fault>} */
export const FAULTS = {
  ...SURVIVABLE,

  // This one loses data, to show that the harness notices.
  'promote-lagging-standby': {
    ...onDatabase((database) => database.failOver()),
    async prepare(harness) {
      await harness.database.protected();
      await harness.database.letStandbyLag();
      await harness.untilServedByAll();
    },
  },
};
