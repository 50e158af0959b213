import { setTimeout as sleep } from 'node:timers/promises';

import grpc from '@grpc/grpc-js';

import { MessageLedger } from './message-ledger.js';
import { ResourceLedger } from './resource-ledger.js';

// How a call ends when its broker dies, or cannot commit.
const UNKNOWN_OUTCOMES = [grpc.status.UNAVAILABLE, grpc.status.CANCELLED, grpc.status.INTERNAL];

const LONGEST_PAUSE_MS = 500;

// A caller that wakes late pauses longer, so that a starved machine gets a lighter load.
const LATENESS_FACTOR = 40;
const LONGEST_YIELD_MS = 5000;

// A mixed load, with a ledger of all that was confirmed.
export class Workload {
  unknownOutcomes = {}; // Their counts, by status.
  #resources;
  #ledgers;

  /** @param {MessageLedger[]} queues The first also gets passing subscriptions and snapshots. */
  constructor(queues = [new MessageLedger('orders'), new MessageLedger('refunds')]) {
    this.queues = queues;
    this.#resources = new ResourceLedger(queues[0].id);
    this.#ledgers = [...queues, this.#resources];
  }

  // The counts of what was confirmed.
  get totals() {
    const sum = (field) => this.queues.reduce((total, queue) => total + queue[field], 0);
    return { publishes: sum('published'), acks: sum('acked'), changes: this.#resources.changes };
  }

  async setUp(api) {
    for (const queue of this.queues) await queue.setUp(api);
  }

  // Returns false if the outcome of a call is unknown. Any other failure is thrown.
  async attempt(step) {
    try {
      await step();
      return true;
    } catch (error) {
      if (!UNKNOWN_OUTCOMES.includes(error.code)) throw error;
      const status = grpc.status[error.code];
      this.unknownOutcomes[status] = (this.unknownOutcomes[status] ?? 0) + 1;
      return false;
    }
  }

  // Each of its callers goes on until a call of its own fails, or `goesOn` says no more.
  run(api, dice, goesOn = () => true) {
    return this.#forEachStep(api, dice, async (step) => {
      while (goesOn() && (await this.attempt(step)));
    });
  }

  // Its callers pause between their steps, and go on through failures until `signal` aborts.
  runSteadily(api, dice, signal) {
    return this.#forEachStep(api, dice, async (step) => {
      for (let lateMs = 0; ;) {
        const pauseMs =
          dice.below(LONGEST_PAUSE_MS) + Math.min(LATENESS_FACTOR * lateMs, LONGEST_YIELD_MS);
        const due = performance.now() + pauseMs;
        await sleep(pauseMs, undefined, { signal }).catch(() => {});
        if (signal.aborted) return;
        lateMs = Math.max(0, performance.now() - due);
        await this.attempt(step);
      }
    });
  }

  // Fails if anything that was confirmed is missing. Returns how many messages are waiting.
  async audit(api) {
    const audits = this.#ledgers.map((ledger) => ledger.audit(api));
    await Promise.allSettled(audits); // None may still be at work when the caller tries again.
    return (await Promise.all(audits)).reduce((sum, count = 0) => sum + count);
  }

  async #forEachStep(api, dice, repeat) {
    await Promise.all(this.#ledgers.flatMap((ledger) => ledger.steps(api, dice)).map(repeat));
  }
}
