// Tests of the memory budget: the smallest one, or at full size the default.
import assert from 'node:assert/strict';

import { bulkTest, sized } from './bulk.js';
import { SUBSCRIBER } from './descriptors.js';
import { LONG_LEASE_SECONDS } from './api.js';
import { range } from './messages.js';
import { framed, startCall } from './raw-grpc.js';
import { SANITIZED } from './settings.js';
import { MIB, processUsage } from './usage.js';

export const BUDGET_MIB = sized({ full: 512, usual: 256 });
export const BUDGET_FLAGS = [`--memory=${BUDGET_MIB}MiB`];

export function assertWithinMemoryBudget({ daemon, scope }, budgetMib = 512) {
  if (SANITIZED) return scope.note("memory is not checked: a sanitizer's own hides the daemon's");
  const peaks = daemon.processes.map(({ pid }) => processUsage(pid).peakResidentMib);
  const peakResidentMib = Math.max(...peaks);
  scope.note(`peak memory: ${peakResidentMib.toFixed(0)} MiB of ${budgetMib}`);
  assert.ok(peakResidentMib < budgetMib, `${peakResidentMib} MiB`);
}

// A bulkTest whose daemon has BUDGET_MIB, and must never have taken more.
export function memoryTest(name, body, options) {
  bulkTest(
    name,
    async (context) => {
      const { broker } = context;
      await broker.daemon.stop();
      await broker.start(BUDGET_FLAGS);
      await body(context);
      assertWithinMemoryBudget(broker, BUDGET_MIB);
    },
    options,
  );
}

// Returns the results of `action(0)` to `action(count - 1)`, with a few hundred under way at a time.
export async function inParallel(count, action) {
  const results = [];
  let next = 0;
  async function takeTurns() {
    for (let index; (index = next++) < count;) results[index] = await action(index);
  }
  await Promise.all(range(256).map(takeTurns));
  return results;
}

export const addSubscriptions = (api, topic, count, fields) =>
  inParallel(count, (index) => api.addSubscription(`member${index}`, topic, fields));

// A StreamingPull with no flow control, which reads nothing until resume().
export function startStream(session, subscription) {
  const { StreamingPull } = SUBSCRIBER.methods;
  const first = { subscription, streamAckDeadlineSeconds: LONG_LEASE_SECONDS };
  return startCall(session, StreamingPull, framed(StreamingPull, first));
}

// Receives and acks on a stream until `count` messages have come, and keeps none of them.
export async function drainByStream(broker, subscription, count) {
  // With the usual 64 KiB, a large message takes hundreds of turns of this busy process.
  const stream = broker.connect({ 'grpc-node.flow_control_window': 16 * MIB }).stream(subscription);
  const ids = new Set();
  stream.onMessages = (received) => {
    stream.ack(received);
    for (const { message } of received) ids.add(message.messageId);
    stream.received.length = stream.responses.length = 0;
  };
  for (let seen; (seen = ids.size) < count;) {
    await stream.waitFor(`message ${seen + 1} of ${count}`, () => ids.size > seen);
  }
  await stream.closeAndWait();
  assert.equal(ids.size, count);
}
