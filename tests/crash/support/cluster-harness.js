// Runs the workload through three brokers, and puts them through one fault after another.
import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';

import grpc from '@grpc/grpc-js';

import { Cluster } from '../../interop/support/cluster.js';
import { timed, until } from '../../interop/support/waiting.js';
import { FAULTS } from './cluster-faults.js';
import { DeadLetterLedger } from './dead-letter-ledger.js';
import { Dice } from './dice.js';
import { MessageLedger } from './message-ledger.js';
import { deleteAndReclaim, liveRows } from './reclaiming.js';
import { ReplicatedDatabase } from './replicated-database.js';
import { WatchedBucket } from './watched-bucket.js';
import { Workload } from './workload.js';

const BROKERS = 3;
const LARGE_MESSAGE_BYTES = 300_000; // Enough to go to S3.
const RETRY_PAUSE_MS = 250;

/**
 * What a fault is aimed at.
 * @typedef {object} Target
 * @property {import('../../interop/support/broker.js').Broker} victim
 * @property {(MessageLedger | DeadLetterLedger)[]} queues Those that it owns.
 */

export class ClusterHarness {
  database = new ReplicatedDatabase();
  /** @type {WatchedBucket | undefined} */
  bucket;
  relaysOf = new Map(); // By broker.
  counts = {}; // Of the faults, by kind.
  failoverSeconds = []; // From each kill until all the dead broker's topics had taken a publish.
  readsAfterMoves = 0; // Of objects, once their topic had another owner.
  deadLettersAcrossOwners = 0;
  #emptyCounts;
  #scope;
  #faultDice;
  #loadDice;

  constructor(scope, seed) {
    this.#scope = scope;
    this.#faultDice = new Dice(seed);
    this.#loadDice = new Dice(`load ${seed}`);
  }

  /** @param {{ lease: ?string, withBucket?: boolean }} options A null lease is the default one. */
  async start({ lease, withBucket = false }) {
    const scope = this.#scope;
    if (withBucket) this.bucket = scope.ownLast(new WatchedBucket(scope.folder));
    await Promise.all([scope.ownLast(this.database).start(), this.bucket?.start()]);
    this.cluster = new Cluster(scope, { lease, ...this.bucket?.brokerOptions });
    while (this.cluster.brokers.length < BROKERS) {
      const { url, relays } = await this.database.addRoute();
      this.relaysOf.set(await this.cluster.add({ store: url }), relays);
    }
    await this.cluster.settled();
    this.#emptyCounts = await liveRows(this.database);

    const largeSize = withBucket ? LARGE_MESSAGE_BYTES : undefined;
    this.bulky = new MessageLedger('photos', { shared: true, largeSize });
    this.deadLetters = new DeadLetterLedger();
    const others = ['orders', 'refunds'].map((id) => new MessageLedger(id, { shared: true }));
    this.messageLedgers = [...others, this.bulky];
    this.workload = new Workload([...this.messageLedgers, this.deadLetters]);
    await this.workload.setUp(this.#patientApi());
  }

  // Calls `onEach(kind, seconds)` after each fault.
  async run(kinds, count, onEach = () => {}) {
    for (const [index, kind] of this.#faultDice.deal(kinds, count).entries()) {
      const { seconds } = await timed(() => this.#endure(FAULTS[kind])).catch((error) => {
        this.#scope.note(`In fault ${index + 1}, ${kind}. ${this.#logs()}`);
        throw error;
      });
      this.counts[kind] = (this.counts[kind] ?? 0) + 1;
      onEach(kind, seconds);
    }
  }

  // Requires that no load runs. Returns how many messages are waiting.
  async audit() {
    let waiting;
    await this.insist('an audit', async (api) => (waiting = await this.workload.audit(api)));
    return waiting;
  }

  // Drains and deletes everything, and reports.
  async finish() {
    await this.#drain();
    const tombstones = await deleteAndReclaim(this, this.#emptyCounts);
    const { workload, deadLetters, bucket } = this;
    const acks = {};
    for (const [kind, count] of this.messageLedgers.flatMap((one) => Object.entries(one.acks))) {
      acks[kind] = (acks[kind] ?? 0) + count;
    }
    const report = {
      Faults: this.counts,
      Confirmed: workload.totals,
      'Acks by subscription': acks,
      'Calls with an unknown outcome': workload.unknownOutcomes,
      'Dead letters': { arrived: deadLetters.arrivals, acrossOwners: this.deadLettersAcrossOwners },
      ...(bucket && { S3: { ...bucket.counts, readsAfterMoves: this.readsAfterMoves } }),
      'All is reclaimed but these tombstones': tombstones,
    };
    for (const [title, figures] of Object.entries(report)) {
      const cells = Object.entries(figures).map(([name, count]) => `${name} ${count}`);
      this.#scope.note(`${title}: ${cells.join(', ')}`);
    }
  }

  // Tries `step(api, dice)` through one of `brokers` after another until its outcome is known.
  insist(what, step, brokers = this.cluster.running) {
    const dice = this.#loadDice;
    return until(what, () => this.workload.attempt(() => step(dice.oneOf(brokers).api, dice)));
  }

  // Waits until each of these queues has confirmed a publish that was sent to one of `brokers`.
  async untilServed(queues, brokers) {
    const publish = (queue) =>
      this.insist(`a publish to ${queue.topic}`, (api, dice) => queue.publish(api, dice), brokers);
    await Promise.all(queues.map(publish));
  }

  async untilServedByAll() {
    const { queues } = this.workload;
    await Promise.all(this.cluster.brokers.map((broker) => this.untilServed(queues, [broker])));
  }

  // Publishes large messages, at least one, until `condition` holds.
  async publishLargeUntil(what, condition) {
    await until(what, async () => {
      await this.insist('a large publish', (api, dice) => this.bulky.publishLarge(api, dice));
      return condition() || sleep(RETRY_PAUSE_MS, false);
    });
  }

  // After an outage of S3, a broker keeps messages in PostgreSQL for a while.
  async untilNewObject() {
    const { writes } = this.bucket.counts;
    await this.publishLargeUntil('a new object', () => this.bucket.counts.writes > writes);
  }

  // Returns the status as one of `brokers` gives it, once `condition` holds of it.
  async untilStatus(what, condition, brokers = this.cluster.brokers) {
    let status;
    const ask = async () => (status = await this.cluster.status(this.#loadDice.oneOf(brokers)));
    await until(
      () => `${what}; the last status was ${JSON.stringify(status)}`,
      async () => (await this.workload.attempt(ask)) && condition(status),
    );
    return status;
  }

  // On a starved machine a short lease may run out at any time, so even creating takes retries.
  #patientApi() {
    const patient = this.cluster.brokers[0].connect();
    for (const method of ['CreateTopic', 'CreateSubscription']) {
      patient.rpc[method] = async (resource) => {
        await this.insist(resource.name, ({ rpc }) => rpc[method](resource)).catch((error) => {
          if (error.code !== grpc.status.ALREADY_EXISTS) throw error;
        });
        return resource;
      };
    }
    return patient;
  }

  async #endure(fault) {
    const queue = fault.needsBucket ? this.bulky : this.#faultDice.oneOf(this.workload.queues);
    await fault.prepare?.(this);
    const before = await this.#observe();
    await this.#underLoad(async () => {
      await this.#strike(queue, fault);
      await this.#untilRecovered();
    });
    const after = await this.#observe();
    const { topic, deadTopic } = this.deadLetters;
    if ([before, after].every(({ owners }) => owners.get(topic) !== owners.get(deadTopic))) {
      this.deadLettersAcrossOwners += after.deadLetters - before.deadLetters;
    }
    await this.audit();
    if (before.owners.get(this.bulky.topic) !== after.owners.get(this.bulky.topic)) {
      this.readsAfterMoves += (this.bucket?.counts.reads ?? 0) - before.reads;
    }
  }

  // Each broker has callers of its own, so a fault that holds up some leaves the others at work.
  async #underLoad(action) {
    const ending = new AbortController();
    setMaxListeners(0, ending.signal);
    const runOn = ({ api }) => this.workload.runSteadily(api, this.#loadDice, ending.signal);
    const parts = [action(), ...this.cluster.brokers.map(runOn)];
    await Promise.all(parts.map((part) => part.finally(() => ending.abort())));
  }

  // Publishers without pauses on every broker see to it that commits are under way at that moment.
  async #strike(queue, fault) {
    let confirmed = 0;
    let hasStruck = false;
    const hammer = async ({ api }) => {
      while (!hasStruck) {
        if (await this.workload.attempt(() => queue.publish(api, this.#loadDice))) confirmed++;
        else await sleep(RETRY_PAUSE_MS);
      }
    };
    const strike = async () => {
      await until(`traffic on ${queue.topic}`, () => confirmed >= BROKERS);
      const { owners } = await this.#observe();
      const victim = owners.get(queue.topic);
      const queues = this.workload.queues.filter(({ topic }) => owners.get(topic) === victim);
      const seen = confirmed;
      await until(`more traffic on ${queue.topic}`, () => confirmed > seen);
      hasStruck = true;
      await fault.inflict(this, { victim, queues });
    };
    await Promise.all([
      strike().finally(() => (hasStruck = true)),
      ...this.cluster.brokers.map(hammer),
    ]);
  }

  // Every broker must own topics again, and every topic take publishes through each, and acks.
  async #untilRecovered() {
    const acks = this.messageLedgers.map((queue) => [queue, queue.acked]);
    const serves = ({ state, topicCount }) => state === 'SERVING' && topicCount > 0;
    await this.untilStatus(
      'all brokers to serve topics',
      (status) => status.brokers.length === BROKERS && status.brokers.every(serves),
    );
    await this.untilServedByAll();
    for (const [queue, count] of acks) {
      await until(`an ack on ${queue.topic}`, () => queue.acked > count);
    }
  }

  // Acks all that is left, which takes until the last lost delivery has run out.
  async #drain() {
    let left;
    await until(
      () => `the backlogs to drain; ${left} messages are left`,
      async () => {
        const { queues } = this.workload;
        await Promise.all(queues.map((queue) => this.insist('acks', (api) => queue.drain(api))));
        left = await this.audit();
        return left === 0 || sleep(RETRY_PAUSE_MS, false);
      },
    );
  }

  async #observe() {
    const owners = new Map(); // By topic.
    await this.untilStatus('an owner for each topic', ({ brokers }) => {
      owners.clear();
      for (const { address, topics } of brokers) {
        const owner = this.cluster.brokers.find((broker) => broker.address === address);
        for (const topic of topics) owners.set(topic, owner);
      }
      return this.workload.queues.every(({ topic }) => owners.get(topic));
    });
    return {
      owners,
      deadLetters: this.deadLetters.arrivals,
      reads: this.bucket?.counts.reads ?? 0,
    };
  }

  #logs() {
    const endOf = ({ address, daemon }) => `The log of ${address}:\n${daemon.stderr.slice(-3000)}`;
    return this.cluster.brokers.map(endOf).join('\n');
  }
}
