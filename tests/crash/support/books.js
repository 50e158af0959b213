// What one subscription owes, and the verdicts on what it delivers.
import assert from 'node:assert/strict';

import { PATIENCE_MS } from '../../interop/support/settings.js';

// The shortest that there is, since a message whose delivery got lost is away this long.
export const ACK_DEADLINE_SECONDS = 10;
// A lease that spans a restart is timed by another clock.
const SURE_LEASE_MS = 1000 * ACK_DEADLINE_SECONDS - 1000;

// A message that the books lack must not be in the subscription.
const PUBLISHING = 'being published';
const OWED = 'owed';
const ACKING = 'being acked';

/**
 * Times are from performance.now().
 * @typedef {object} Publication One Publish call.
 * @property {string} key
 * @property {number} sentAt
 * @property {number} confirmedAt Infinity until then.
 *
 * @typedef {object} Delivery
 * @property {number} number
 * @property {string} ackId
 * @property {number} askedAt When its Pull call was made.
 */

// Calls that overlap may be received in either order.
function precedes(a, b) {
  if (a.publication === b.publication) return a.number < b.number;
  return (
    a.publication.key === b.publication.key && a.publication.confirmedAt < b.publication.sentAt
  );
}

// A call that has failed may still be on its way between two brokers.
function mayYetChange({ standing, publication }, isPresent) {
  if (isPresent) return standing === ACKING;
  return standing === PUBLISHING && performance.now() - publication.sentAt < 2 * PATIENCE_MS;
}

// Any number of callers may publish, pull and ack at once.
export class Books {
  #entries = new Map(); // By number: { number, publication, standing }.
  #acks = new Map(); // By number, since the last audit: { ackId, confirmedAt }.
  #leasedSince = new Map(); // By number: its latest lease began no earlier than this.
  #shared;

  /** @param {boolean} shared See MessageLedger. */
  constructor(subscription, fields, shared) {
    this.subscription = subscription;
    this.ordered = fields.enableMessageOrdering ?? false;
    this.exactlyOnce = fields.enableExactlyOnceDelivery ?? false;
    this.#shared = shared;
  }

  /** @param {Publication} publication */
  publishing(number, publication) {
    this.#entries.set(number, { number, publication, standing: PUBLISHING });
  }

  published(number) {
    const entry = this.#entries.get(number);
    if (entry?.standing === PUBLISHING) entry.standing = OWED;
  }

  /** @param {Delivery[]} deliveries Those of one response, in its order. */
  delivered(deliveries) {
    for (const { number, askedAt } of deliveries) {
      const overtakenByAck = this.#acks.get(number)?.confirmedAt > askedAt;
      if (!overtakenByAck) this.#checkExpected(number);
      this.published(number); // Only what is durable may be delivered.
      if (this.exactlyOnce) this.#checkOnlyLease(number, askedAt);
    }
    if (this.ordered) this.#checkOrder(deliveries);
  }

  /** @param {Delivery[]} deliveries */
  acking(deliveries) {
    for (const entry of this.#entriesOf(deliveries)) entry.standing = ACKING;
  }

  /** @param {Delivery[]} deliveries */
  acked(deliveries) {
    // Such an ack may not count once a move has ended its lease. The next audit tells.
    if (this.#shared && this.ordered && !this.exactlyOnce) return;
    for (const { number, ackId } of deliveries) {
      const first = this.#acks.get(number) ?? { ackId, confirmedAt: performance.now() };
      if (this.exactlyOnce && first.ackId !== ackId) {
        this.#fail(`broke exactly-once: it confirmed acks of two deliveries of message ${number}`);
      }
      this.#acks.set(number, first);
      this.#entries.delete(number);
    }
  }

  /** @param {Delivery[]} deliveries */
  ackRefused([{ number, askedAt }]) {
    // Without exactly-once, only an id of no message is refused.
    if (!this.exactlyOnce) this.#fail(`has lost the confirmed message ${number} or a later one`);
    if (performance.now() - askedAt >= SURE_LEASE_MS) return;
    this.#fail(`broke exactly-once: it refused the ack of message ${number} within its lease`);
  }

  /**
   * Settles the calls whose outcome was unknown. Requires that none is under way.
   * @param {number[]} backlog
   */
  audit(backlog) {
    const present = new Set(backlog);
    if (present.size < backlog.length) this.#fail('has a message twice');
    for (const number of present) this.#checkExpected(number);
    for (const [number, entry] of this.#entries) {
      if (this.#shared && mayYetChange(entry, present.has(number))) continue;
      if (present.has(number)) entry.standing = OWED;
      else if (entry.standing !== OWED) this.#entries.delete(number);
      else this.#fail(`has lost the confirmed message ${number}`);
    }
    this.#acks.clear();
    for (const number of this.#leasedSince.keys()) {
      if (!present.has(number)) this.#leasedSince.delete(number);
    }
  }

  // How many are certainly unacked.
  get owed() {
    return this.#owedEntries().length;
  }

  #owedEntries() {
    return [...this.#entries.values()].filter(({ standing }) => standing === OWED);
  }

  #entriesOf(deliveries) {
    return deliveries.flatMap(({ number }) => this.#entries.get(number) ?? []);
  }

  #checkExpected(number) {
    if (!this.#entries.has(number)) this.#fail(`has lost the confirmed ack of message ${number}`);
  }

  // Nobody nacks, so two leases that both began within less than a deadline overlap.
  #checkOnlyLease(number, askedAt) {
    const other = this.#leasedSince.get(number);
    if (other !== undefined && performance.now() - Math.min(other, askedAt) < SURE_LEASE_MS) {
      this.#fail(`broke exactly-once: it delivered message ${number} again within its lease`);
    }
    this.#leasedSince.set(number, Math.max(other ?? 0, askedAt));
  }

  // Each message must follow, in the same response, all earlier ones of its key that are unacked.
  #checkOrder(deliveries) {
    const delivered = this.#entriesOf(deliveries);
    const toCome = new Set([...this.#owedEntries(), ...delivered]);
    for (const entry of delivered) {
      toCome.delete(entry);
      for (const other of toCome) {
        if (!precedes(other, entry)) continue;
        this.#fail(`broke the order of a key: message ${entry.number} overtook ${other.number}`);
      }
    }
  }

  #fail(verdict) {
    assert.fail(`${this.subscription} ${verdict}`);
  }
}
