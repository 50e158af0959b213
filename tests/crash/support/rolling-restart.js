// Restarts each broker in turn, under Google's client with its default settings.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';

import { Cluster } from '../../interop/support/cluster.js';
import { range } from '../../interop/support/messages.js';
import { listen, officialClient } from '../../interop/support/official-client.js';
import { Postgres } from '../../interop/support/postgres.js';
import { PATIENCE_MS } from '../../interop/support/settings.js';
import { until } from '../../interop/support/waiting.js';
import { folderInMemory } from './replicated-database.js';

// A message that is on its way to a stream when that ends may be away this long.
export const CLIENT_LEASE_SECONDS = 60;

const KEYS = 4;
const PUBLISH_PAUSE_MS = 20;
const MESSAGES_BETWEEN_RESTARTS = 20;

// What one subscriber has heard.
class Listener {
  duplicates = 0;
  longestDelayMs = 0;
  received = new Set();
  #lastOfKey = new Map();
  #acks = [];
  #problems;

  constructor(front, subscription, exactlyOnce, problems) {
    this.name = subscription.name;
    this.exactlyOnce = exactlyOnce;
    this.#problems = problems;
    subscription.on('error', (error) => this.#complain(`gave an error: ${error}`));
    listen(front, subscription, (message) => this.#take(message));
  }

  acksAnswered() {
    return Promise.all(this.#acks);
  }

  #take(message) {
    const number = Number(message.data);
    if (!this.received.has(number)) this.#takeNew(number, message);
    else if (this.exactlyOnce) this.#complain(`delivered message ${number} twice`);
    else this.duplicates++;
    const complain = (error) => this.#complain(`failed the ack of message ${number}: ${error}`);
    if (this.exactlyOnce) this.#acks.push(message.ackWithResponse().catch(complain));
    else message.ack();
  }

  #takeNew(number, { orderingKey: key, attributes }) {
    this.longestDelayMs = Math.max(this.longestDelayMs, performance.now() - attributes.sentAt);
    this.received.add(number);
    const last = this.#lastOfKey.get(key) ?? -1;
    if (!this.exactlyOnce && number < last) this.#complain(`delivered ${number} after ${last}`);
    this.#lastOfKey.set(key, number);
  }

  #complain(what) {
    this.#problems.push(`${this.name} ${what}`);
  }
}

// A topic with a publisher, an exactly-once subscriber, and a plain one that wants keys in order.
class Flow {
  published = 0;
  listeners = [];
  #sent = 0;
  #topic;
  #problems;

  constructor(problems) {
    this.#problems = problems;
  }

  async setUp(front, id) {
    const client = officialClient(front);
    await client.createTopic(id);
    this.#topic = client.topic(id, { messageOrdering: true });
    for (const exactlyOnce of [true, false]) {
      const [subscription] = await this.#topic.createSubscription(
        `${id}-${exactlyOnce ? 'exactly-once' : 'plain'}`,
        { enableExactlyOnceDelivery: exactlyOnce, enableMessageOrdering: !exactlyOnce },
      );
      this.listeners.push(new Listener(front, subscription, exactlyOnce, this.#problems));
    }
  }

  async publishUntil(signal) {
    const publishes = [];
    while (!signal.aborted) {
      const number = this.#sent++;
      const message = {
        data: Buffer.from(`${number}`),
        orderingKey: `key-${number % KEYS}`,
        attributes: { sentAt: `${performance.now()}` },
      };
      publishes.push(
        this.#topic.publishMessage(message).then(
          () => this.published++,
          (error) => this.#problems.push(`a publish to ${this.#topic.name} failed: ${error}`),
        ),
      );
      await sleep(PUBLISH_PAUSE_MS);
    }
    await Promise.all(publishes);
  }

  async untilMoreReceived() {
    for (const { name, received } of this.listeners) {
      const wanted = received.size + MESSAGES_BETWEEN_RESTARTS;
      await this.#until(`more messages of ${name}`, () => received.size >= wanted);
    }
  }

  async untilAllReceived() {
    for (const { name, received } of this.listeners) {
      const missing = () => range(this.#sent).filter((number) => !received.has(number));
      await this.#until(
        () => `${name} to deliver ${missing()}`,
        () => missing().length === 0,
      );
    }
  }

  #until(what, condition) {
    const holds = () => {
      assert.deepEqual(this.#problems, []);
      return condition();
    };
    return until(what, holds, 1000 * CLIENT_LEASE_SECONDS + PATIENCE_MS);
  }
}

// Fails if the client saw an error or missed a message. Returns the most seconds that a message took.
export async function restartInTurn(scope, { lease, rounds }) {
  const postgres = scope.ownLast(await Postgres.create({}, folderInMemory()));
  const cluster = await Cluster.start(scope, { postgres, lease });
  const front = { scope, address: (await cluster.balancer()).address };
  const problems = [];
  const flows = cluster.brokers.map(() => new Flow(problems));
  for (const [index, flow] of flows.entries()) await flow.setUp(front, `topic-${index}`);

  const ending = new AbortController();
  const publishing = Promise.all(flows.map((flow) => flow.publishUntil(ending.signal)));
  const untilMoreReceived = () => Promise.all(flows.map((flow) => flow.untilMoreReceived()));
  const victims = range(rounds).flatMap(() => cluster.brokers);
  try {
    for (const broker of victims) {
      await untilMoreReceived();
      await cluster.settled(); // So each has a topic.
      await cluster.restart(broker);
    }
    await untilMoreReceived();
  } finally {
    ending.abort();
  }
  await publishing;
  for (const flow of flows) await flow.untilAllReceived();
  const listeners = flows.flatMap((flow) => flow.listeners);
  await Promise.all(listeners.map((listener) => listener.acksAnswered()));
  assert.deepEqual(problems, []);

  const published = flows.reduce((sum, flow) => sum + flow.published, 0);
  const duplicates = listeners.reduce((sum, listener) => sum + listener.duplicates, 0);
  const delaySeconds = Math.max(...listeners.map(({ longestDelayMs }) => longestDelayMs)) / 1000;
  scope.note(
    `${victims.length} restarts, ${published} messages, no error and no loss; ` +
      `${duplicates} duplicates without exactly-once, and none with it; ` +
      `the slowest message took ${delaySeconds.toFixed(1)} s`,
  );
  return delaySeconds;
}
