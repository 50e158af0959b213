// The disk follows the live data, whichever feature held on to the rest. These tests mostly wait,
// so they run side by side.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { describe } from 'node:test';

import { LONG_LEASE_SECONDS } from './support/api.js';
import {
  ackInBulk,
  bulkTest,
  framedPublish,
  publishInBulk,
  pullInBulk,
  sized,
} from './support/bulk.js';
import {
  addQueueWithDeadLetters,
  addSnapshot,
  DAY,
  expectTexts,
  MAX_ATTEMPTS,
  purge,
  RETAINS_ACKED,
  seconds,
  updateSubscription,
  updateTopic,
} from './support/features.js';
import { numbered, range, toMessage } from './support/messages.js';
import { storedMib } from './support/stored.js';
import { MIB } from './support/usage.js';
import { timed, until } from './support/waiting.js';

const MESSAGES_PER_MIB = 16;
const ROUND_MIB = 64;
const ROUND_COUNT = ROUND_MIB * MESSAGES_PER_MIB;

// Publishes ROUND_COUNT messages that do not compress.
function publishRound(broker, topic) {
  const message = () => toMessage(randomBytes(MIB / MESSAGES_PER_MIB));
  return publishInBulk(broker, ROUND_MIB, () =>
    framedPublish(topic, range(MESSAGES_PER_MIB).map(message)),
  );
}

async function expectSpaceBack(broker) {
  let mib;
  const wait = await timed(() =>
    until(
      () => `space: ${mib} MiB are in use`,
      async () => (mib = await storedMib(broker)) < ROUND_MIB / 4,
    ),
  );
  broker.scope.note(`${mib.toFixed(1)} MiB in use after ${wait.seconds.toFixed(1)} s`);
}

describe('space returns', { concurrency: true }, () => {
  bulkTest('around a few old messages that nobody acks', async ({ broker, api, scope }) => {
    const { topic, subscription } = await api.addQueue();
    const orphans = numbered(40);
    await api.publish(topic, orphans);
    const held = await expectTexts(api, subscription, orphans);
    const rounds = sized({ full: 160, usual: 2 });
    let peakMib = 0;
    for (let round = 0; round < rounds; round++) {
      await api.modack(subscription, held, LONG_LEASE_SECONDS);
      await publishRound(broker, topic);
      peakMib = Math.max(peakMib, await storedMib(broker));
      await ackInBulk(api, subscription, ROUND_COUNT);
    }
    scope.note(`${rounds * ROUND_MIB} MiB passed, with at most ${peakMib.toFixed(0)} on disk`);
    await expectSpaceBack(broker);

    await broker.crashAndRestart();
    await expectTexts(api, subscription, orphans);
  });

  bulkTest('when every holder lets go, with a kill after each', async ({ broker, api, rpc }) => {
    const { topic, subscription, dead } = await addQueueWithDeadLetters(api);
    const replayable = await api.addSubscription('replayable', topic, RETAINS_ACKED);
    const purged = await api.addSubscription('purged', topic);
    const detached = await api.addSubscription('detached', topic);
    const deleted = await api.addSubscription('deleted', topic);
    const snapshot = await addSnapshot(api, 'start', subscription);
    await updateTopic(api, topic, { messageRetentionDuration: seconds(DAY) });
    await publishRound(broker, topic);
    assert.ok((await storedMib(broker)) >= ROUND_MIB);

    for (const letGo of [
      () => ackInBulk(api, replayable, ROUND_COUNT),
      () => updateSubscription(api, replayable, { retainAckedMessages: false }),
      () => purge(api, purged),
      () => rpc.DetachSubscription({ subscription: detached }),
      () => rpc.DeleteSubscription({ subscription: deleted }),
      () => updateTopic(api, topic, { messageRetentionDuration: undefined }),
      async () => {
        await pullInBulk(api, subscription, MAX_ATTEMPTS * ROUND_COUNT, (received) =>
          api.nack(subscription, received),
        );
        await ackInBulk(api, dead.subscription, ROUND_COUNT);
      },
      () => rpc.DeleteSnapshot({ snapshot }),
    ]) {
      await letGo();
      await broker.crashAndRestart();
    }
    await expectSpaceBack(broker);
  });
});
