// Publishes, pulls and acks, and writes down what the broker has confirmed.
import assert from 'node:assert/strict';

import grpc from '@grpc/grpc-js';

import { EXACTLY_ONCE, ORDERED } from '../../interop/support/features.js';
import { operatorOf, peekAll } from '../../interop/support/extensions.js';
import { range } from '../../interop/support/messages.js';
import { subscriptionName, topicName } from '../../interop/support/api.js';
import { ACK_DEADLINE_SECONDS, Books } from './books.js';
import { messageOf, numberOf } from './payloads.js';

const SHORT_LEASE = { ackDeadlineSeconds: ACK_DEADLINE_SECONDS };
const SUBSCRIPTIONS = {
  plain: {},
  ordered: ORDERED,
  'exactly-once': { ...EXACTLY_ONCE, ...SHORT_LEASE },
  'ordered-once': { ...ORDERED, ...EXACTLY_ONCE, ...SHORT_LEASE },
  even: { filter: 'attributes.parity = "0"' },
};

const MOST_OWED = 400;

export class MessageLedger {
  published = 0;
  acks = Object.fromEntries(Object.keys(SUBSCRIPTIONS).map((kind) => [kind, 0]));
  #shared;
  #largeSize;
  #books = {}; // By kind.
  #unanswered = {}; // By kind: the deliveries of each ack whose outcome is unknown.
  #numbersById = new Map();
  #next = 0;

  /**
   * @param {object} options
   * @param {boolean} [options.shared] Several brokers serve it. Then a call may take effect even
   *   after it has failed, and leases outlive a fault.
   * @param {number} [options.largeSize] Some of its messages have this many bytes.
   */
  constructor(id, { shared = false, largeSize } = {}) {
    this.id = id;
    this.topic = topicName(id);
    this.#shared = shared;
    this.#largeSize = largeSize;
  }

  get acked() {
    return Object.values(this.acks).reduce((sum, count) => sum + count);
  }

  async setUp(api) {
    await api.addTopic(this.id);
    for (const [kind, fields] of Object.entries(SUBSCRIPTIONS)) {
      const id = `${this.id}-${kind}`;
      await api.addSubscription(id, this.topic, { ...fields, ...(this.#shared && SHORT_LEASE) });
      this.#books[kind] = new Books(subscriptionName(id), fields, this.#shared);
      this.#unanswered[kind] = [];
    }
  }

  // Each makes one call, or a pull and its ack.
  steps(api, dice) {
    const publish = () =>
      this.#largeSize && dice.oneIn(12) ? this.publishLarge(api, dice) : this.publish(api, dice);
    const consume = (kind) => () =>
      this.#consume(api, kind, () => kind !== 'plain' || !dice.oneIn(8)); // That leaves holes.
    return [publish, publish, ...Object.keys(SUBSCRIPTIONS).map(consume)];
  }

  publish(api, dice) {
    const count = this.#books.plain.owed > MOST_OWED ? 1 : dice.oneOf([1, 1, 3, 20]);
    return this.#publish(api, dice, count);
  }

  publishLarge(api, dice) {
    return this.#publish(api, dice, 1, this.#largeSize);
  }

  // Acks all that is ready.
  async drain(api) {
    for (const kind of Object.keys(SUBSCRIPTIONS)) {
      while (await this.#consume(api, kind, () => true));
    }
  }

  // Compares each backlog with the books, and returns how many messages they hold.
  async audit(api) {
    let count = 0;
    for (const books of Object.values(this.#books)) {
      const backlog = await peekAll(operatorOf(api), books.subscription);
      books.audit(backlog.map(({ message }) => this.#identify(message)));
      count += backlog.length;
    }
    return count;
  }

  #identify(message) {
    const number = numberOf(message);
    this.#noteId(message.messageId, number);
    return number;
  }

  #noteId(id, number) {
    assert.equal(this.#numbersById.get(id) ?? number, number, `the id ${id} was used twice`);
    this.#numbersById.set(id, number);
  }

  async #publish(api, dice, count, size) {
    const numbers = range(count).map(() => this.#next++);
    const forEachEntry = (act) => {
      for (const [kind, books] of Object.entries(this.#books)) {
        for (const number of numbers) if (kind !== 'even' || number % 2 === 0) act(books, number);
      }
    };
    const key = `key-${dice.below(4)}`;
    const publication = { key, sentAt: performance.now(), confirmedAt: Infinity };
    forEachEntry((books, number) => books.publishing(number, publication));
    const messages = numbers.map((number) => ({ ...messageOf(number, size), orderingKey: key }));
    const { messageIds } = await api.rpc.Publish({ topic: this.topic, messages });
    publication.confirmedAt = performance.now();
    messageIds.forEach((id, index) => this.#noteId(id, numbers[index]));
    forEachEntry((books, number) => books.published(number));
    this.published += count;
  }

  // Returns whether there was anything to ack.
  async #consume(api, kind, isChosen) {
    const chosen = this.#unanswered[kind].shift() ?? (await this.#pull(api, kind)).filter(isChosen);
    if (chosen.length > 0) await this.#ack(api, kind, chosen);
    return chosen.length > 0;
  }

  async #pull(api, kind) {
    const books = this.#books[kind];
    const askedAt = performance.now();
    const fields = { maxMessages: 100, returnImmediately: true };
    const deliveries = (await api.pull(books.subscription, fields)).map(({ message, ackId }) => ({
      number: this.#identify(message),
      ackId,
      askedAt,
    }));
    books.delivered(deliveries);
    return deliveries;
  }

  async #ack(api, kind, deliveries) {
    const books = this.#books[kind];
    books.acking(deliveries);
    try {
      await api.ack(books.subscription, deliveries);
    } catch (error) {
      if (error.code === grpc.status.INVALID_ARGUMENT) {
        return books.ackRefused(deliveries);
      }
      if (this.#shared) this.#unanswered[kind].push(deliveries); // Clients send it again, too.
      throw error;
    }
    books.acked(deliveries);
    this.acks[kind] += deliveries.length;
  }
}
