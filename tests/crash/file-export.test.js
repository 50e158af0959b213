// Exports to a directory on a disk that loses power, fails and fills up.
import assert from 'node:assert/strict';
import fs from 'node:fs';

import {
  BUCKET,
  DirectoryBucket,
  distinct,
  linesIn,
  toFiles,
  untilDraft,
} from '../interop/support/buckets.js';
import {
  drained,
  startWithDestinations,
  statisticsOf,
  untilExportState,
  untilStatistics,
} from '../interop/support/exports.js';
import { numbered, range } from '../interop/support/messages.js';
import { scopedTest } from '../interop/support/scope.js';
import { Dice } from './support/dice.js';
import { FaultyDisk } from './support/faulty-disk.js';
import { fillUp, mountSmallVolume } from './support/small-volume.js';

const BY_THE_THOUSAND = toFiles({ filenamePrefix: 'a/b/', maxMessages: 1000 });

async function startExport(scope, directory, environment) {
  const bucket = new DirectoryBucket(directory);
  const buckets = { [BUCKET]: bucket.mapping };
  const broker = await startWithDestinations(scope, { buckets }, { environment });
  return { bucket, broker, ...(await broker.api.addQueue('orders', BY_THE_THOUSAND)) };
}

// Only the bucket is on the faulty disk, so no ack is lost with a file that it came too early for.
async function startOnFaultyDisk(scope, environment) {
  const disk = new FaultyDisk(scope.folder);
  return {
    disk,
    ...(await startExport(scope, disk.root, { ...disk.environment, ...environment })),
  };
}

const FILE_SYSTEMS = { 'unnamed files': {}, 'none, as on NFS': { FAULTY_DISK_NAMES_ALL: '1' } };

for (const [kind, environment] of Object.entries(FILE_SYSTEMS)) {
  scopedTest(`power cuts lose no message and tear no file, with ${kind}`, async (scope) => {
    const { disk, bucket, broker, topic, subscription } = await startOnFaultyDisk(
      scope,
      environment,
    );
    const dice = new Dice(1);
    const published = [];
    for (const round of range(6)) {
      const texts = numbered(4000, `r${round}-`);
      published.push(...texts);
      await broker.api.publish(topic, texts.slice(0, 3500));
      // In turn: just after a file's acks, in the thick of it, and with a file half written.
      if (round % 3 !== 1) await drained(broker, subscription, 999);
      if (round % 3 === 2) await untilDraft(broker);
      await broker.daemon.kill();
      disk.cutPower(dice);
      await broker.start();
      await broker.api.publish(topic, texts.slice(3500));
    }
    await drained(broker, subscription);

    const files = bucket.files().filter(({ name }) => !name.startsWith('.tidings-drafts/'));
    for (const file of files) assert.equal(linesIn([file]).length, 1000, file.name);
    assert.deepEqual(distinct(linesIn(files)), published);
    assert.equal(fs.readdirSync(disk.root).length, environment.FAULTY_DISK_NAMES_ALL ? 2 : 1);
  });
}

for (const fault of ['fail-writes', 'fail-syncs']) {
  scopedTest(`on ${fault}, messages wait and no file appears`, async (scope) => {
    const { disk, bucket, broker, topic, subscription } = await startOnFaultyDisk(scope);
    const texts = numbered(1000);
    await broker.api.publish(topic, texts.slice(0, 500));
    await untilDraft(broker);
    disk.setFault(fault);
    await broker.api.publish(topic, texts.slice(500));
    const { backlogMessages } = await untilStatistics(broker, subscription, (now) =>
      now.lastDeliveryError?.message.includes('Input/output error'),
    );
    assert.deepEqual([backlogMessages, bucket.files()], [1000, []]);
    disk.setFault();
    await drained(broker, subscription);
    assert.deepEqual(linesIn(bucket.files()).sort(), texts);
  });
}

scopedTest('an export waits for room on a full disk', async (scope) => {
  const volume = await mountSmallVolume(scope, 1);
  const { bucket, broker, topic, subscription } = await startExport(scope, volume);
  const filler = fillUp(volume);
  const texts = numbered(2000);
  await broker.api.publish(topic, texts);
  await untilExportState(broker, subscription, 'NOT_FOUND');
  const { lastDeliveryError } = await statisticsOf(broker, subscription);
  assert.match(lastDeliveryError.message, /No space left/);
  fs.rmSync(filler);
  await drained(broker, subscription);
  assert.deepEqual(linesIn(bucket.files()).sort(), texts);
});
