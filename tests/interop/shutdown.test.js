// Daemon.stop() itself requires exit code 0.
import assert from 'node:assert/strict';
import { once } from 'node:events';

import grpc from '@grpc/grpc-js';

import { brokerTest } from './support/broker.js';
import { textsOf } from './support/messages.js';
import { connectTo } from './support/sockets.js';

for (const signal of ['SIGTERM', 'SIGINT']) {
  brokerTest(`${signal} ends streams with a status that clients retry`, async ({ broker, api }) => {
    const { subscription } = await api.addQueue();
    const stream = api.stream(subscription);
    await stream.ping();
    await broker.daemon.stop(signal);

    await assert.rejects(stream.ended(), ({ code, details }) => {
      assert.equal(code, grpc.status.UNAVAILABLE);
      // Java and Go give up on the first; the second is the client's own, for a cut connection.
      assert.doesNotMatch(details, /Server shutdownNow invoked|Connection dropped/);
      return true;
    });
  });
}

brokerTest('a waiting pull and a silent client do not hold up a stop', async ({ broker, api }) => {
  const { subscription } = await api.addQueue();
  const silent = connectTo(broker.address).on('error', () => {}); // It may be reset.
  await once(silent.resume(), 'connect');
  const pull = assert.rejects(api.pull(subscription), { code: grpc.status.UNAVAILABLE });
  await api.pullNow(subscription); // Follows the waiting pull on its connection.
  await Promise.all([broker.daemon.stop(), pull]);
});

brokerTest('a stop keeps the backlog, and the acks sent on a stream', async ({ broker, api }) => {
  const { topic, subscription } = await api.addQueue();
  const stream = api.stream(subscription);
  await api.publish(topic, ['acked']);
  const acked = await stream.receive(1);
  await api.publish(topic, ['unacked']);
  stream.ack(acked);
  await stream.ping();

  await broker.daemon.stop();
  await broker.start();
  assert.deepEqual(textsOf(await api.pullAll(subscription, 1)), ['unacked']);
});
