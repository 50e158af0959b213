// What gRPC clients need of the connection.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';

import grpc from '@grpc/grpc-js';

import { brokerTest } from './support/broker.js';
import { parseService } from './support/descriptors.js';
import { numbered, range, textsOf } from './support/messages.js';
import { connectTo } from './support/sockets.js';
import { assertStatus } from './support/statuses.js';
import { MIB } from './support/usage.js';
import { until } from './support/waiting.js';

for (const algorithm of ['gzip', 'deflate']) {
  const compressed = {
    'grpc.default_compression_algorithm': grpc.compressionAlgorithms[algorithm],
  };

  brokerTest(`requests may be compressed with ${algorithm}`, async ({ broker }) => {
    const api = broker.connect(compressed);
    const { topic, subscription } = await api.addQueue();
    const texts = numbered(20, 'tea '.repeat(10_000));
    await api.publish(topic, texts);
    assert.deepEqual(textsOf(await api.stream(subscription).receive(20)), texts);

    await assertStatus('INVALID_ARGUMENT', () => api.publish(topic, [Buffer.alloc(11 * MIB)]));
  });
}

brokerTest('a 10 MB message makes the round trip by pull and by stream', async ({ api }) => {
  const { topic, subscription } = await api.addQueue();
  const data = randomBytes(10_000_000);
  await api.publish(topic, [data]);

  const pulled = await api.pullAll(subscription, 1);
  assert.ok(data.equals(pulled[0].message.data));
  await api.modack(subscription, pulled, 0);
  const [streamed] = await api.stream(subscription).receive(1);
  assert.ok(data.equals(streamed.message.data));
});

brokerTest('a backlog drains through a client that takes 4 MiB a response', async ({ broker }) => {
  const api = broker.connect({ 'grpc.max_receive_message_length': 4 * MIB });
  const { topic, subscription: pulled } = await api.addQueue();
  const streamed = await api.addSubscription('streamed', topic);
  // 1000 of the first size just fit in 4 MiB, until their ids and times are added.
  for (const [count, bytes] of [
    [2000, 4180],
    [1000, 9000],
    [3, 3 * MIB],
  ]) {
    await api.publish(topic, Array(count).fill(Buffer.alloc(bytes)));
  }
  assert.equal((await api.pullAll(pulled, 3003)).length, 3003);
  assert.equal((await api.stream(streamed).receive(3003)).length, 3003);
});

brokerTest('unary acks finish beside 1,000 streams on their connection', async ({ api }) => {
  const { topic, subscription } = await api.addQueue();
  const streams = range(1000).map(() => api.stream(subscription, { maxOutstandingMessages: 1 }));
  const eachHas = (count) => streams.every(({ received }) => received.length === count);
  await api.publish(topic, numbered(2000));
  await until('a message on every stream', () => eachHas(1));

  await Promise.all(streams.map(({ received }) => api.ack(subscription, received)));
  await until('a second message on every stream', () => eachHas(2));
  assert.deepEqual(textsOf(streams.flatMap(({ received }) => received)), numbered(2000));
});

brokerTest('an unknown method answers UNIMPLEMENTED', async ({ api }) => {
  const { methods } = parseService(
    'Publisher',
    `syntax = "proto3";
     package google.pubsub.v1;
     message Nothing {}
     service Publisher { rpc Unpublish(Nothing) returns (Nothing); }`,
  );
  await assertStatus('UNIMPLEMENTED', () => api.call(methods.Unpublish, {}));
});

brokerTest(
  'a client that speaks no HTTP is hung up on, and harms no other',
  async ({ broker, api }) => {
    const { topic, subscription } = await api.addQueue();
    const socket = connectTo(broker.address).on('error', () => {}); // A reset is a hang-up too.
    broker.scope.own({ close: () => socket.destroy() });
    socket.resume().write('\0 this is not any version of HTTP \0\r\n\r\n');
    await until('the daemon to hang up', () => socket.destroyed);

    await api.publish(topic, ['tea']);
    assert.deepEqual(textsOf(await api.pullAll(subscription, 1)), ['tea']);
  },
);
