// Ordering, exactly-once and dead letters through Google's high-level Node client.
import assert from 'node:assert/strict';

import { brokerTest } from './support/broker.js';
import { testAckResultsThrough, testGuaranteesThrough } from './support/client-scenarios.js';
import { EXACTLY_ONCE } from './support/features.js';
import { listen, officialClient } from './support/official-client.js';
import { until } from './support/waiting.js';

const outcomeOf = (promise) =>
  promise.then(
    () => 'OK',
    (error) => error.errorCode ?? error.message,
  );

function connect(broker, queue, handle) {
  const client = officialClient(broker);
  const topic = client.topic(queue.topic, { messageOrdering: true });
  const subscription = client.subscription(queue.subscription);
  const heard = listen(broker, subscription, (message) =>
    handle({
      key: message.orderingKey,
      text: message.data.toString(),
      attempt: message.deliveryAttempt,
      ack: () => outcomeOf(message.ackWithResponse()),
      nack: () => outcomeOf(message.nackWithResponse()),
    }),
  );
  return {
    publish: (orderingKey, text) =>
      outcomeOf(topic.publishMessage({ orderingKey, data: Buffer.from(text) })),
    async close() {
      await subscription.close();
      assert.deepEqual(heard.errors, []);
    },
  };
}

testGuaranteesThrough('the Node client', connect);
testAckResultsThrough('the Node client', connect, 'INVALID');

brokerTest('a client with room for one message goes on after a confirmed nack', async (test) => {
  const { broker, api } = test;
  const { topic, subscription } = await api.addQueue('orders', EXACTLY_ONCE);
  await api.publish(topic, ['a', 'b']);
  const subscriber = officialClient(broker).subscription(subscription, {
    flowControl: { maxMessages: 1, allowExcessMessages: false },
    streamingOptions: { maxStreams: 1 },
  });
  const outcomes = [];
  const heard = listen(broker, subscriber, (message) =>
    outcomes.push(outcomes.length === 0 ? message.nackWithResponse() : message.ackWithResponse()),
  );

  await until('three deliveries', () => outcomes.length === 3);
  assert.deepEqual(await Promise.all(outcomes), ['SUCCESS', 'SUCCESS', 'SUCCESS']);
  assert.deepEqual(heard.messages.map(({ data }) => data.toString()).sort(), ['a', 'a', 'b']);
});
