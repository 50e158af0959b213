// Memory, threads and CPU that the daemon uses, and gives back.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';

import { Api } from './support/api.js';
import { brokerTest } from './support/broker.js';
import { numbered } from './support/messages.js';
import { SANITIZED } from './support/settings.js';
import { relayTo } from './support/sockets.js';
import { MIB, processUsage } from './support/usage.js';
import { until } from './support/waiting.js';

const MEASURES_MEMORY = { skip: SANITIZED && "a sanitizer's own memory hides the daemon's" };

brokerTest(
  'an idle daemon takes under 40 MiB',
  async ({ broker, api }) => {
    await api.addQueue();
    const { residentMib } = processUsage(broker.daemon.pid);
    assert.ok(residentMib < 40, `${residentMib} MiB`);
  },
  MEASURES_MEMORY,
);

brokerTest(
  'a backlog larger than 512 MiB is stored and drained in less memory',
  async ({ broker, api }) => {
    const count = 768;
    const { topic, subscription } = await api.addQueue();
    await api.publish(topic, Array(count).fill(randomBytes(MIB)), 4);
    await api.drain(subscription, count, (received) => api.ack(subscription, received));
    const { peakResidentMib } = processUsage(broker.daemon.pid);
    assert.ok(peakResidentMib < 512, `${peakResidentMib} MiB`);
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
function usageAtRest(pid) {
  return until('the daemon to come to rest', async () => {
    const before = processUsage(pid);
    await sleep(1000);
    const after = processUsage(pid);
    return after.cpuMs - before.cpuMs <= 20 && after;
  });
}

brokerTest('clients that come and go leave nothing behind', async ({ broker, api }) => {
  const topic = await api.addTopic('orders');
  async function usageAfter(rounds) {
    for (let round = 0; round < rounds; round++) {
      await comeAndGo(broker, topic, { cancels: round % 2 === 0 });
    }
    return usageAtRest(broker.daemon.pid);
  }
  const base = await usageAfter(4);
  const end = await usageAfter(SANITIZED ? 20 : 100);

  const both = JSON.stringify({ base, end });
  assert.ok(end.threads <= base.threads, both);
  assert.ok(end.openFiles < base.openFiles + 8, both); // The store may have a few more.
  if (!SANITIZED) assert.ok(end.residentMib < base.residentMib + 16, both);
});
