// Memory, threads and CPU that the daemon uses, and gives back.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';

import { Api } from './support/api.js';
import { brokerTest } from './support/broker.js';
import { counted, sized } from './support/bulk.js';
import { addSubscriptions, inParallel, memoryTest, startStream } from './support/memory.js';
import { numbered } from './support/messages.js';
import { nextData, sessionWith } from './support/raw-grpc.js';
import { SANITIZED } from './support/settings.js';
import { relayTo } from './support/sockets.js';
import { processUsage } from './support/usage.js';
import { until } from './support/waiting.js';

const MEASURES_MEMORY = { skip: SANITIZED && "a sanitizer's own memory hides the daemon's" };

// Of several processes, the most that one takes of each thing.
function usageOf(daemon) {
  const usages = daemon.processes.map(({ pid }) => processUsage(pid));
  const most = (name) => [name, Math.max(...usages.map((usage) => usage[name]))];
  return Object.fromEntries(Object.keys(usages[0]).map(most));
}

brokerTest(
  'an idle daemon takes under 40 MiB',
  async ({ broker, api }) => {
    await api.addQueue();
    const { residentMib } = usageOf(broker.daemon);
    assert.ok(residentMib < 40, `${residentMib} MiB`);
  },
  MEASURES_MEMORY,
);

// What one run of a user's test suite does: it listens on 50 subscriptions, then is gone. It either
// cancels its streams or just loses its connection.
async function comeAndGo(broker, topic, { cancels }) {
  const { api, scope } = broker;
  const subscriptions = await Promise.all(numbered(50).map((id) => api.addSubscription(id, topic)));
  const relay = scope.own(await relayTo(broker.address));
  const visitor = scope.own(new Api(relay.address));
  const streams = subscriptions.map((subscription) => visitor.stream(subscription));
  await api.publish(topic, ['tea']);
  await Promise.all(streams.map((stream) => stream.receive(1)));

  if (cancels) {
    for (const stream of streams) stream.cancel();
    await visitor.rpc.GetTopic({ topic }); // Follows the cancellations.
  }
  await relay.close();
  visitor.close();
  await Promise.all(
    subscriptions.map((subscription) => api.rpc.DeleteSubscription({ subscription })),
  );
}

// Waits for a second in which the daemon uses at most 2% of a core, and returns its usage then.
function usageAtRest(daemon) {
  return until('the daemon to come to rest', async () => {
    const before = usageOf(daemon);
    await sleep(1000);
    const after = usageOf(daemon);
    return after.cpuMs - before.cpuMs <= 20 && after;
  });
}

brokerTest('clients that come and go leave nothing behind', async ({ broker, api }) => {
  const topic = await api.addTopic('orders');
  async function usageAfter(rounds) {
    for (let round = 0; round < rounds; round++) {
      await comeAndGo(broker, topic, { cancels: round % 2 === 0 });
    }
    return usageAtRest(broker.daemon);
  }
  const base = await usageAfter(4);
  const end = await usageAfter(SANITIZED ? 20 : 100);

  const both = JSON.stringify({ base, end });
  assert.ok(end.threads <= base.threads, both);
  assert.ok(end.openFiles < base.openFiles + 8, both); // The store may have a few more.
  if (!SANITIZED) assert.ok(end.residentMib < base.residentMib + 16, both);
});

const RESOURCES = sized({ full: 10_000, usual: 400 });
const STREAMS = RESOURCES / 2;
// At full size that spans the pings to silent clients.
const IDLE_SECONDS = sized({ full: 60, usual: 3 });

for (const connections of [STREAMS / 100, STREAMS / 2]) {
  const name =
    `${counted(RESOURCES)} topics, as many subscriptions on one, and ${counted(STREAMS)} streams ` +
    `on ${counted(connections)} connections idle inside the budget`;
  memoryTest(name, async ({ broker, api, scope }) => {
    const [topic] = await inParallel(RESOURCES, (index) => api.addTopic(`topic${index}`));
    const subscriptions = await addSubscriptions(api, topic, RESOURCES);
    await api.publish(topic, ['tea']);
    const sessions = [];
    const streams = await inParallel(STREAMS, async (index) => {
      const session = (sessions[index % connections] ??= sessionWith(broker));
      const stream = startStream(session, subscriptions[index]);
      await nextData(stream);
      return stream;
    });

    const before = await usageAtRest(broker.daemon);
    await sleep(IDLE_SECONDS * 1000);
    const after = usageOf(broker.daemon);
    const percent = (after.cpuMs - before.cpuMs) / IDLE_SECONDS / 10;
    scope.note(`idle: ${percent.toFixed(2)}% of a core, ${after.residentMib.toFixed(0)} MiB`);
    if (!SANITIZED) assert.ok(percent < 1, `${percent}%`);

    const deliveries = streams.map((stream) => nextData(stream));
    await api.publish(topic, ['jam']);
    await Promise.all(deliveries);
  });
}
