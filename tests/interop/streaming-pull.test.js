import assert from 'node:assert/strict';

import { brokerTest } from './support/broker.js';
import { numbered, textOf, textsOf } from './support/messages.js';
import { assertStatusForEach } from './support/statuses.js';

brokerTest('a stream delivers the backlog, then what is published', async ({ api }) => {
  const { topic, subscription } = await api.addQueue();
  const texts = numbered(3000);
  await api.publish(topic, texts.slice(0, 2500));
  const stream = api.stream(subscription, { maxOutstandingMessages: -1, maxOutstandingBytes: -1 });
  await stream.receive(2500);

  await api.publish(topic, texts.slice(2500));
  assert.deepEqual(textsOf(await stream.receive(3000)), texts);
});

brokerTest('a bad first request ends the stream', async ({ api }) => {
  const { subscription } = await api.addQueue();
  const open = (fields) => api.stream(subscription, fields).ended();
  await assertStatusForEach('INVALID_ARGUMENT', open, {
    'no subscription': { subscription: '' },
    'no deadline': { streamAckDeadlineSeconds: 0 },
    'a deadline of 9 s': { streamAckDeadlineSeconds: 9 },
    'a deadline of 601 s': { streamAckDeadlineSeconds: 601 },
    'a malformed ack id': { ackIds: ['not an ack id'] },
  });
});

brokerTest('a bad later request ends the stream', async ({ api }) => {
  const { topic, subscription } = await api.addQueue();
  await api.publish(topic, ['tea']);
  const [{ ackId }] = await api.pullAll(subscription, 1);
  const modack = (modifyDeadlineAckIds, modifyDeadlineSeconds) => ({
    modifyDeadlineAckIds,
    modifyDeadlineSeconds,
  });
  function sendLater(request) {
    const stream = api.stream(subscription);
    stream.send(request);
    return stream.ended();
  }
  await assertStatusForEach('INVALID_ARGUMENT', sendLater, {
    'the subscription again': { subscription },
    'a deadline of 9 s': { streamAckDeadlineSeconds: 9 },
    'a message limit': { maxOutstandingMessages: 10 },
    'a byte limit': { maxOutstandingBytes: 1000 },
    'a protocol version': { protocolVersion: 1 },
    'a malformed ack id': { ackIds: ['not an ack id'] },
    'a malformed modack id': modack(['not an ack id'], [10]),
    'more ids than deadlines': modack([ackId], []),
    'more deadlines than ids': modack([ackId], [10, 10]),
    'a negative deadline': modack([ackId], [-1]),
  });
});

brokerTest('acks and modacks work on the stream, each with its own deadline', async ({ api }) => {
  const { topic, subscription } = await api.addQueue();
  await api.publish(topic, ['acked', 'expired', 'held', 'nacked']);
  const stream = api.stream(subscription);
  const ids = Object.fromEntries((await stream.receive(4)).map((one) => [textOf(one), one.ackId]));

  stream.send({ ackIds: [ids.acked] });
  stream.send({
    modifyDeadlineAckIds: [ids.acked, ids.expired, ids.held, ids.nacked],
    modifyDeadlineSeconds: [0, 1, 600, 0],
  });
  assert.deepEqual((await stream.receive(6)).slice(4).map(textOf), ['nacked', 'expired']);
});

brokerTest('a first request may carry acks from an earlier stream', async ({ api }) => {
  const { topic, subscription } = await api.addQueue();
  await api.publish(topic, ['acked']);
  const acked = await api.pullAll(subscription, 1);
  const stream = api.stream(subscription, { ackIds: [acked[0].ackId] });
  stream.modack(acked, 0);
  await stream.ping();

  await api.publish(topic, ['next']);
  assert.deepEqual(textsOf(await stream.receive(1)), ['next']);
});

brokerTest('every ping is answered, even when flow control is full', async ({ api }) => {
  const { topic, subscription } = await api.addQueue();
  const stream = api.stream(subscription, { maxOutstandingMessages: 1 });
  await stream.ping();
  await api.publish(topic, numbered(5));
  await stream.receive(1);

  await stream.ping();
  await stream.ping();
  assert.equal(stream.pingReplies.length, 3);
  assert.equal(stream.received.length, 1);
});

brokerTest('pings go unanswered under protocol version 0', async ({ api }) => {
  const { topic, subscription } = await api.addQueue();
  await api.publish(topic, ['tea']);
  const stream = api.stream(subscription, { protocolVersion: 0 });
  const received = await stream.receive(1);

  stream.send({});
  stream.modack(received, 0); // Its redelivery shows that the ping has been read.
  await stream.receive(2);
  assert.deepEqual(stream.pingReplies, []);
});

brokerTest("every response holds the subscription's properties", async ({ api }) => {
  const { topic, subscription } = await api.addQueue();
  const stream = api.stream(subscription);
  for (const count of [1, 2]) {
    await api.publish(topic, ['tea']);
    await stream.receive(count);
    await stream.ping();
  }
  assert.deepEqual(
    stream.responses.map(({ subscriptionProperties }) => subscriptionProperties?.toJSON()),
    [{}, {}, {}, {}],
  );
});

brokerTest('a closed stream keeps its leases until they end', async ({ api }) => {
  const { topic, subscription } = await api.addQueue();
  await api.publish(topic, numbered(3));
  const closed = api.stream(subscription, { clientId: 'worker' });
  const [acked, expiring] = await closed.receive(3);
  closed.cancel();

  const next = api.stream(subscription, { clientId: 'worker' });
  await next.ping();
  await api.ack(subscription, [acked]);
  await api.modack(subscription, [expiring], 1);
  assert.deepEqual(textsOf(await next.receive(1)), textsOf([expiring]));
});
