// Publishes messages that fail every attempt, and follows them to their dead-letter topic.
import assert from 'node:assert/strict';

import { operatorOf, peekAll } from '../../interop/support/extensions.js';
import { deadLettersTo, MAX_ATTEMPTS } from '../../interop/support/features.js';
import { ACK_DEADLINE_SECONDS } from './books.js';
import { messageOf, numberOf } from './payloads.js';

// Has the methods of a MessageLedger.
export class DeadLetterLedger {
  published = 0;
  acked = 0;
  topic;
  deadTopic;
  #source;
  #dead;
  #owed = new Set(); // Confirmed, and not yet seen as dead letters.
  #arrived = new Set();
  #next = 0;

  get arrivals() {
    return this.#arrived.size;
  }

  async setUp(api) {
    const fields = { ackDeadlineSeconds: ACK_DEADLINE_SECONDS };
    ({ topic: this.deadTopic, subscription: this.#dead } = await api.addQueue('dead', fields));
    ({ topic: this.topic, subscription: this.#source } = await api.addQueue('doomed', {
      ...fields,
      ...deadLettersTo(this.deadTopic),
    }));
  }

  steps(api) {
    const fail = () => this.#fail(api);
    return [() => this.publish(api), fail, fail, () => this.#collect(api)];
  }

  async publish(api) {
    const number = this.#next++;
    await api.publish(this.topic, [messageOf(number)]);
    if (!this.#arrived.has(number)) this.#owed.add(number);
    this.published++;
  }

  async drain(api) {
    while ((await this.#fail(api)) || (await this.#collect(api)));
  }

  // A message may be on its way, so this looks where it comes from before where it goes.
  async audit(api) {
    const present = [];
    for (const subscription of [this.#source, this.#dead]) {
      const backlog = await peekAll(operatorOf(api), subscription);
      present.push(...backlog.map(({ message }) => numberOf(message)));
    }
    const lost = [...this.#owed].filter((number) => !present.includes(number));
    assert.ok(lost.length === 0, `${this.#source} has lost the confirmed message ${lost[0]}`);
    return present.length;
  }

  // These two return whether there was any message.
  async #fail(api) {
    const received = await api.pullNow(this.#source);
    if (received.length > 0) await api.nack(this.#source, received);
    return received.length > 0;
  }

  async #collect(api) {
    const received = await api.pullNow(this.#dead);
    for (const { message } of received) {
      const number = numberOf(message);
      const attempts = Number(message.attributes.CloudPubSubDeadLetterSourceDeliveryCount);
      assert.ok(attempts >= MAX_ATTEMPTS, `message ${number} died after ${attempts} attempts`);
      this.#arrived.add(number);
      this.#owed.delete(number);
    }
    if (received.length > 0) await api.ack(this.#dead, received);
    this.acked += received.length;
    return received.length > 0;
  }
}
