// How much each stream is given, and how a backlog is shared.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';

import { brokerTest } from './support/broker.js';
import { numbered, range, textOf, textsOf } from './support/messages.js';
import { SANITIZED } from './support/settings.js';
import { until } from './support/waiting.js';

const totalReceived = (streams) => streams.reduce((sum, { received }) => sum + received.length, 0);

// Checks that of `published` messages the stream took `expected`: a pull finds all the others.
async function assertTook(api, subscription, stream, { expected, published }) {
  await stream.receive(expected);
  const left = await api.pullAll(subscription, 1);
  assert.deepEqual([stream.received.length, left.length], [expected, published - expected]);
}

brokerTest('a stream stops at its message limit', async ({ api }) => {
  const { topic, subscription } = await api.addQueue();
  await api.publish(topic, numbered(20));
  const stream = api.stream(subscription, { maxOutstandingMessages: 7 });
  await assertTook(api, subscription, stream, { expected: 7, published: 20 });
});

brokerTest('a stream stops once it is at or above its byte limit', async ({ api }) => {
  const { topic, subscription } = await api.addQueue();
  await api.publish(topic, Array(10).fill(Buffer.alloc(10_000)));
  const stream = api.stream(subscription, { maxOutstandingBytes: 25_000 });
  await assertTook(api, subscription, stream, { expected: 3, published: 10 });
});

brokerTest('messages above the byte limit go out one at a time', async ({ api }) => {
  const { topic, subscription } = await api.addQueue();
  await api.publish(topic, Array(5).fill(Buffer.alloc(10_000)));
  const stream = api.stream(subscription, { maxOutstandingBytes: 100 });
  stream.ack(await stream.receive(1));
  await assertTook(api, subscription, stream, { expected: 2, published: 5 });
});

brokerTest('every way of ending a lease makes room on its stream', async ({ broker, api }) => {
  const { topic, subscription } = await api.addQueue();
  await api.publish(topic, numbered(10));
  const stream = api.stream(subscription, { maxOutstandingMessages: 1 });
  const other = broker.connect();
  const endings = [
    (held) => stream.ack(held),
    (held) => stream.modack(held, 0),
    (held) => other.ack(subscription, held),
    (held) => other.modack(subscription, held, 0),
    (held) => other.modack(subscription, held, 1),
  ];
  await stream.receive(1);
  for (const [index, end] of endings.entries()) {
    await end([stream.received[index]]);
    assert.equal((await stream.receive(index + 2)).length, index + 2);
  }
});

brokerTest('streams without limits share a trickle evenly', async ({ api }) => {
  const { topic, subscription } = await api.addQueue();
  const streams = range(4).map(() => api.stream(subscription, { clientId: 'shared' }));
  await Promise.all(streams.map((stream) => stream.ping()));
  await api.publish(topic, numbered(200), 1);

  await until('all 200 messages', () => totalReceived(streams) >= 200);
  assert.deepEqual(textsOf(streams.flatMap(({ received }) => received)), numbered(200));
  const shares = streams.map(({ received }) => received.length);
  assert.ok(Math.min(...shares) >= 25, `shares of ${shares}`);
});

brokerTest('a hungry stream does not starve a waiting pull', async ({ api }) => {
  const { topic, subscription } = await api.addQueue();
  const stream = api.stream(subscription);
  const pull = api.pull(subscription);
  await stream.ping();
  await api.publish(topic, numbered(20), 1);
  assert.ok((await pull).length > 0);
});

brokerTest('messages that are always nacked do not block the rest', async ({ api }) => {
  const { topic, subscription } = await api.addQueue();
  const isPoison = (received) => textOf(received).startsWith('poison');
  const finished = [];
  const stream = api.stream(subscription, { maxOutstandingMessages: 10 });
  stream.onMessages = (received) => {
    const [poison, good] = [received.filter(isPoison), received.filter((one) => !isPoison(one))];
    if (poison.length > 0) stream.modack(poison, 0);
    if (good.length > 0) stream.ack(good);
    finished.push(...good);
  };
  await api.publish(topic, numbered(10, 'poison'));
  await stream.receive(30);

  await api.publish(topic, numbered(1000));
  await stream.waitFor('the good messages', () => finished.length >= 1000);
  assert.deepEqual(textsOf(finished), numbered(1000));
});

brokerTest('slow workers share a large backlog within their limits', async ({ api }) => {
  const backlog = SANITIZED ? 40_000 : 400_000;
  const limit = 10;
  const { topic, subscription } = await api.addQueue();
  await api.publish(topic, numbered(backlog));

  let working = true;
  let mostHeld = 0;
  function startWorker() {
    const stream = api.stream(subscription, { maxOutstandingMessages: limit });
    let held = 0;
    stream.onMessages = async (received) => {
      held += received.length;
      mostHeld = Math.max(mostHeld, held);
      for (const one of received) {
        await sleep(2); // The handler's work.
        if (!working) return;
        held -= 1;
        stream.ack([one]);
      }
    };
    return stream;
  }
  const workers = range(4).map(startWorker);
  await Promise.all(workers.map((worker) => worker.receive(200)));
  workers.push(startWorker());
  await workers.at(-1).receive(200);
  working = false;

  // The workers fill up and stop. Whatever they were not given is still there, once.
  const rest = await api.pullAll(subscription, backlog - totalReceived(workers) - 5 * limit);
  await until('the whole backlog', () => rest.length + totalReceived(workers) >= backlog);
  const all = [rest, ...workers.map(({ received }) => received)].flat();
  assert.equal(all.length, backlog);
  assert.equal(new Set(all.map(textOf)).size, backlog);
  assert.equal(mostHeld, limit);
});
