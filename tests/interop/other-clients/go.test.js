// Google's Go client, as Debian packages it. That version is older than exactly-once delivery: it
// works on such a subscription, but only its generated client sees the result of an ack.
import assert from 'node:assert/strict';

import { INVALID, UNORDERED } from '../support/ack-refusals.js';
import { brokerTest } from '../support/broker.js';
import { testGuaranteesThrough } from '../support/client-scenarios.js';
import { EXACTLY_ONCE, expectInOrder, keyed, ORDERED } from '../support/features.js';
import { connectThrough } from './remote-client.js';

const connect = connectThrough('go');

testGuaranteesThrough('the Go client', connect);

brokerTest('the generated Go client reads why an ack was refused', async ({ broker, api }) => {
  const queue = await api.addQueue('orders', { ...ORDERED, ...EXACTLY_ONCE });
  await api.publish(queue.topic, keyed('key', ['a', 'b']));
  const [a, b] = await expectInOrder(api, queue.subscription, ['a', 'b']);
  const client = broker.scope.own(connect(broker, queue, (delivery) => delivery.ack()));
  const ack = ({ ackId }) => client.settle('ack-id', ackId);

  assert.equal(await ack(b), `InvalidArgument/${UNORDERED}`);
  assert.equal(await ack(a), 'OK');
  await api.nack(queue.subscription, [b]);
  assert.equal(await ack(b), `InvalidArgument/${INVALID}`);
});
