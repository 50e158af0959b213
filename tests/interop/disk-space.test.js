// The disk follows the live data. These tests mostly wait, so they run side by side.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { describe } from 'node:test';

import { brokerTest } from './support/broker.js';
import { storedMib } from './support/stored.js';
import { MIB } from './support/usage.js';
import { until } from './support/waiting.js';

const BACKLOG_MIB = 128;
const MESSAGE_BYTES = 64 * 1024;
const COUNT = (BACKLOG_MIB * MIB) / MESSAGE_BYTES;

// Publishes a backlog that does not compress. Returns a function that waits for its space.
async function fillDisk(broker, topic) {
  const emptyMib = await storedMib(broker);
  const payloads = Array.from({ length: COUNT }, () => randomBytes(MESSAGE_BYTES));
  await broker.api.publish(topic, payloads, 16);
  assert.ok((await storedMib(broker)) >= BACKLOG_MIB);
  let mib;
  return () =>
    until(
      () => `space: ${mib} MiB are in use, ${emptyMib} were when empty`,
      async () => (mib = await storedMib(broker)) < emptyMib + BACKLOG_MIB / 8,
    );
}

async function ackAll(api, subscription) {
  let count = 0;
  await api.drain(subscription, COUNT, (received) => {
    count += received.length;
    return api.ack(subscription, received);
  });
  assert.equal(count, COUNT);
}

describe('space returns', { concurrency: true }, () => {
  brokerTest('once every subscription has acked', async ({ broker, api }) => {
    const { topic, subscription } = await api.addQueue();
    const slow = await api.addSubscription('slow', topic);
    const spaceReturned = await fillDisk(broker, topic);
    await ackAll(api, subscription);
    await ackAll(api, slow);
    await spaceReturned();
  });

  brokerTest('when a kill follows the acks', async ({ broker, api }) => {
    const { topic, subscription } = await api.addQueue();
    const spaceReturned = await fillDisk(broker, topic);
    await ackAll(api, subscription);
    await broker.crashAndRestart();
    await spaceReturned();
  });

  brokerTest('when the resources are deleted', async ({ broker, api, rpc }) => {
    const { topic, subscription } = await api.addQueue();
    const spaceReturned = await fillDisk(broker, topic);
    await rpc.DeleteTopic({ topic });
    await rpc.DeleteSubscription({ subscription });
    await spaceReturned();
  });
});
