// How an endpoint's answers settle messages, and pace the requests that follow.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';

import { brokerTest } from './support/broker.js';
import {
  addQueueWithDeadLetters,
  expectTexts,
  keyed,
  ORDERED,
  seconds,
} from './support/features.js';
import { numbered } from './support/messages.js';
import { keepWaiting, pushingTo, startEndpoint } from './support/push-endpoint.js';
import { listenOnFreePort } from './support/sockets.js';
import { until } from './support/waiting.js';

// Whether an answer acks. A key's next message goes only after an ack, and a nack repeats the first.
async function isAck({ api, scope }, id, answer) {
  const endpoint = await startEndpoint(scope, keepWaiting);
  const { topic } = await api.addQueue(id, { ...pushingTo(endpoint), ...ORDERED });
  await api.publish(topic, keyed('key', ['first', 'second']));
  answer((await endpoint.receive(1))[0]);
  const [, next] = await endpoint.receive(2);
  await endpoint.close();
  assert.equal(next.url, '/push');
  return next.text === 'second';
}

brokerTest('only 102, 200, 201, 202 and 204 acknowledge', async (context) => {
  const acking = [];
  for (const status of [200, 201, 202, 203, 204, 206, 302, 307, 400, 429, 500]) {
    const answer = (push) => push.answer(status, { location: '/elsewhere' });
    if (await isAck(context, `status-${status}`, answer)) acking.push(status);
  }
  assert.deepEqual(acking, [200, 201, 202, 204]);

  assert.ok(await isAck(context, 'processing', ({ response }) => response.writeProcessing()));
  const hintThenFail = (push) => {
    push.response.writeEarlyHints({ link: '</a>; rel=preload' });
    push.answer(500);
  };
  assert.ok(!(await isAck(context, 'hints', hintThenFail)));
  assert.ok(!(await isAck(context, 'cut-off', ({ response }) => response.destroy())));
});

brokerTest('a long answer is not read to its end', async (context) => {
  assert.ok(await isAck(context, 'long', ({ response }) => response.write(Buffer.alloc(70_000))));
});

brokerTest('a backlog arrives once, over kept-alive connections', async ({ api, rpc, scope }) => {
  const endpoint = await startEndpoint(scope);
  const { topic, subscription } = await api.addQueue();
  const texts = numbered(3000);
  await api.publish(topic, texts);
  await rpc.ModifyPushConfig({ subscription, ...pushingTo({ url: `${endpoint.url}?key=a%20b` }) });

  const pushes = await endpoint.receive(texts.length);
  assert.deepEqual(endpoint.texts().sort(), texts);
  assert.equal(pushes[0].url, '/push?key=a%20b');
  assert.ok(endpoint.connections < texts.length / 3, `${endpoint.connections} connections`);
});

brokerTest('each key has one message out at a time, in order', async ({ api, scope }) => {
  const open = new Set();
  const overlapping = [];
  const acked = { a: [], b: [], c: [] };
  let mostOpen = 0;
  const endpoint = await startEndpoint(scope, async (push) => {
    const { orderingKey } = push.json.message;
    const fails = endpoint.pushes.length % 25 === 0;
    if (open.has(orderingKey)) overlapping.push(push.text);
    mostOpen = Math.max(mostOpen, open.add(orderingKey).size);
    await sleep(2);
    open.delete(orderingKey);
    if (!fails) acked[orderingKey].push(push.text);
    push.answer(fails ? 500 : 204);
  });
  const { topic } = await api.addQueue('orders', { ...pushingTo(endpoint), ...ORDERED });
  const texts = numbered(40);
  const messages = Object.keys(acked).flatMap((key) => keyed(key, texts));
  await api.publish(topic, messages, texts.length / 2);

  await until('every ack', () => Object.values(acked).flat().length >= messages.length);
  assert.deepEqual(acked, { a: texts, b: texts, c: texts });
  assert.deepEqual(overlapping, []);
  assert.ok(mostOpen > 1, 'keys go in parallel');
});

brokerTest('failures slow a subscription down, and end in dead letters', async ({ api, scope }) => {
  const endpoint = await startEndpoint(scope, (push) => push.answer(500));
  const { topic, dead } = await addQueueWithDeadLetters(api, pushingTo(endpoint));
  await api.publish(topic, ['tea']);

  await expectTexts(api, dead.subscription, ['tea']);
  const { pushes } = endpoint;
  assert.deepEqual(
    pushes.map(({ json }) => json.deliveryAttempt),
    [1, 2, 3, 4, 5],
  );
  assert.ok(pushes[4].at - pushes[2].at > 300, 'the third and fourth failures each bring a pause');
});

brokerTest('a retry waits for the retry policy', async ({ api, scope }) => {
  const endpoint = await startEndpoint(scope, (push) => push.answer(500));
  const retryPolicy = { minimumBackoff: seconds(0.3) };
  const { topic } = await api.addQueue('orders', { ...pushingTo(endpoint), retryPolicy });
  await api.publish(topic, ['tea']);
  const [first, second] = await endpoint.receive(2);
  assert.ok(second.at - first.at >= 300, `${second.at - first.at} ms`);
});

brokerTest(
  'a request ends at the ack deadline, and meanwhile delays no other subscription',
  async ({ api, scope }) => {
    const silent = await startEndpoint(scope, keepWaiting);
    const gone = await listenOnFreePort();
    await gone.close();
    const quick = await startEndpoint(scope);
    const { topic, dead } = await addQueueWithDeadLetters(api, {
      ...pushingTo(silent),
      ackDeadlineSeconds: 10,
    });
    await api.addSubscription('gone', topic, pushingTo({ url: `http://${gone.address}` }));
    await api.addSubscription('quick', topic, pushingTo(quick));
    await api.publish(topic, ['first']);
    const [first] = await silent.receive(1);
    const closed = once(first.response, 'close');

    await api.publish(topic, numbered(200));
    await quick.receive(201);
    assert.equal((await silent.receive(4)).length, 4, 'the window starts at four');

    silent.handle = (push) => push.answer();
    await closed;
    assert.ok(performance.now() - first.at > 9500);
    await silent.receive(205);
    const repeats = silent.pushes.filter(({ text }) => text === 'first');
    assert.deepEqual(
      repeats.map(({ json }) => json.deliveryAttempt),
      [1, 2],
    );
    await expectTexts(api, dead.subscription, []);
  },
);
