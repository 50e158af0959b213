import { Connection } from './connection.js';
import { PUBLISHER, SUBSCRIBER } from './descriptors.js';
import { ackIdsOf, toMessage } from './messages.js';
import { PullStream } from './pull-stream.js';
import { until } from './waiting.js';

export const PROJECT = 'shop';
export const topicName = (id, project = PROJECT) => `projects/${project}/topics/${id}`;
export const subscriptionName = (id, project = PROJECT) =>
  `projects/${project}/subscriptions/${id}`;

// The longest lease. No test lasts this long, so nothing expires unless it is told to.
export const LONG_LEASE_SECONDS = 600;

const MAX_BATCH = 1000;

// Pub/Sub over a raw connection. `rpc` has every unary method, as in `rpc.GetTopic({ topic })`;
// the rest are shorthands for the steps that most tests take.
export class Api extends Connection {
  rpc = Object.fromEntries(
    [...PUBLISHER.methodsArray, ...SUBSCRIBER.methodsArray].map((method) => [
      method.name,
      (request, options) => this.call(method, request, options),
    ]),
  );

  // Returns the full name.
  async addTopic(id) {
    return (await this.rpc.CreateTopic({ name: topicName(id) })).name;
  }

  // Returns the full name.
  async addSubscription(id, topic, fields = {}) {
    const request = { name: subscriptionName(id), topic, ackDeadlineSeconds: LONG_LEASE_SECONDS };
    return (await this.rpc.CreateSubscription({ ...request, ...fields })).name;
  }

  // Makes a topic and a subscription to it.
  async addQueue(id = 'orders', subscriptionFields = {}) {
    const topic = await this.addTopic(id);
    return { topic, subscription: await this.addSubscription(id, topic, subscriptionFields) };
  }

  // Publishes any number of payloads, in order, and returns their ids.
  async publish(topic, payloads, batchSize = MAX_BATCH) {
    const ids = [];
    for (let start = 0; start < payloads.length; start += batchSize) {
      const messages = payloads.slice(start, start + batchSize).map(toMessage);
      ids.push(...(await this.rpc.Publish({ topic, messages })).messageIds);
    }
    return ids;
  }

  // One Pull call.
  async pull(subscription, fields = {}, options = {}) {
    const request = { subscription, maxMessages: MAX_BATCH, ...fields };
    return (await this.rpc.Pull(request, options)).receivedMessages;
  }

  pullNow(subscription) {
    return this.pull(subscription, { returnImmediately: true });
  }

  // Gives `handle` each response's messages: waits for `expected` of them, then goes on while any
  // are ready, so that a surplus shows.
  async drain(subscription, expected, handle) {
    for (let count = 0; ;) {
      const received =
        count < expected
          ? await until(`message ${count + 1} of ${expected}`, async () => {
              const some = await this.pull(subscription);
              return some.length > 0 && some;
            })
          : await this.pullNow(subscription);
      if (received.length === 0) return;
      count += received.length;
      await handle(received);
    }
  }

  // Returns what drain() receives.
  async pullAll(subscription, expected) {
    const all = [];
    await this.drain(subscription, expected, (received) => all.push(...received));
    return all;
  }

  ack(subscription, received) {
    return this.rpc.Acknowledge({ subscription, ackIds: ackIdsOf(received) });
  }

  modack(subscription, received, ackDeadlineSeconds) {
    const ackIds = ackIdsOf(received);
    return this.rpc.ModifyAckDeadline({ subscription, ackIds, ackDeadlineSeconds });
  }

  nack(subscription, received) {
    return this.modack(subscription, received, 0);
  }

  // Opens a StreamingPull call, with pings on unless `fields` says otherwise.
  stream(subscription, fields = {}) {
    const first = {
      subscription,
      streamAckDeadlineSeconds: LONG_LEASE_SECONDS,
      protocolVersion: 1,
    };
    return this.open(SUBSCRIBER.methods.StreamingPull, { ...first, ...fields }, PullStream);
  }
}
