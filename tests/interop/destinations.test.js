// The operator's file of destinations, and what all exports share.
import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { once } from 'node:events';

import { subscriptionName, topicName } from './support/api.js';
import { BUCKET, DirectoryBucket, flushExport, linesIn, toFiles } from './support/buckets.js';
import { drained, startWithDestinations, untilExportState } from './support/exports.js';
import { refusal } from './support/refusal.js';
import { scopedTest } from './support/scope.js';
import { assertStatus } from './support/statuses.js';
import { until } from './support/waiting.js';

const newBucket = (scope) => new DirectoryBucket(path.join(scope.folder, 'bucket'));

async function assertMistakes(scope, mistakes) {
  const file = path.join(scope.folder, 'destinations.yaml');
  for (const [lines, complaint] of mistakes) {
    writeFileSync(file, lines.join('\n'));
    const flags = ['--data-dir', 'data', '--listen', '127.0.0.1:0', '--destinations', file];
    const said = await refusal(scope, flags);
    assert.match(said, complaint);
    assert.doesNotMatch(said, /hunter2/);
  }
}

const bucketWith = (...lines) => ['buckets:', '  archive:', ...lines.map((line) => `    ${line}`)];

scopedTest('a bucket may not overlap the data directory', async (scope) => {
  const data = path.join(scope.folder, 'data');
  mkdirSync(data);
  await assertMistakes(scope, [
    [bucketWith('projects: [shop]', `directory: ${data}/files`), /line 2: .*overlaps/],
    [bucketWith('projects: [shop]', `directory: ${scope.folder}`), /line 2: .*overlaps/],
  ]);
});

scopedTest('a mistake in the file is named with its line, and no secret is', async (scope) => {
  const dataset = (name, connection) => [
    'datasets:',
    `  ${name}:`,
    '    projects: [shop]',
    `    connection: ${connection}`,
  ];
  await assertMistakes(scope, [
    [bucketWith('projects: [shop]', 'directroy: /srv'), /line 4: .*directory/],
    [bucketWith('directory: /srv/archive'), /line 2: "archive": list the projects/],
    [bucketWith('projects: [projects/shop]', 'directory: /srv/archive'), /line 2: .*by its id/],
    [dataset('sales', 'host=127.0.0.1'), /line 2: .*PROJECT\.DATASET/],
    [dataset('shop.sales', 'postgresql://me:hunter2@[broken'), /line 2: "shop.sales"/],
    [dataset('shop.sales', '[hunter2]'), /line 4: /],
  ]);
});

scopedTest('a mapping looks absent to a project that it does not list', async (scope) => {
  const mapping = { ...newBucket(scope).mapping, projects: ['shop'] };
  const { api } = await startWithDestinations(scope, { buckets: { [BUCKET]: mapping } });
  await api.addQueue('orders', toFiles());

  // The subscription's project counts, not the topic's.
  const create = (bucket) =>
    api.rpc.CreateSubscription({
      name: subscriptionName('theirs', 'shop2'),
      topic: topicName('orders'),
      ...toFiles({ bucket }),
    });
  const complaintFor = async (bucket) => {
    await assertStatus('FAILED_PRECONDITION', () => create(bucket));
    return (await create(bucket).catch((error) => error.details)).replace(bucket, 'NAME');
  };
  assert.equal(await complaintFor(BUCKET), await complaintFor('unknown'));
});

scopedTest('an export whose mapping is gone keeps its messages until it is back', async (scope) => {
  const bucket = newBucket(scope);
  const buckets = { [BUCKET]: bucket.mapping };
  const restartWith = async (broker, destinations) => {
    await broker.daemon.kill();
    writeFileSync(path.join(scope.folder, 'destinations.yaml'), JSON.stringify(destinations));
    await broker.start();
  };
  const broker = await startWithDestinations(scope, { buckets });
  const { topic, subscription } = await broker.api.addQueue('orders', toFiles());

  await restartWith(broker, {});
  await broker.api.publish(topic, ['tea']);
  await untilExportState(broker, subscription, 'NOT_FOUND');

  await restartWith(broker, { buckets });
  await flushExport(broker, subscription);
  await untilExportState(broker, subscription, 'ACTIVE');
  assert.deepEqual(linesIn(bucket.files()), ['tea']);
});

scopedTest('exports that outnumber their share of memory all get their turn', async (scope) => {
  const bucket = newBucket(scope);
  const broker = await startWithDestinations(scope, { buckets: { [BUCKET]: bucket.mapping } });
  const topic = await broker.api.addTopic('orders');
  const subscriptions = [];
  for (let index = 0; index < 40; index++) {
    const config = toFiles({ filenamePrefix: `${index}/`, maxBytes: 1000 });
    subscriptions.push(await broker.api.addSubscription(`copy-${index}`, topic, config));
  }
  await broker.api.publish(topic, Array(3).fill('x'.repeat(1 << 20)), 1);
  for (const [index, subscription] of subscriptions.entries()) {
    await drained(broker, subscription);
    assert.equal(linesIn(bucket.files(`${index}`)).length, 3);
  }
});

scopedTest('a destination that hangs holds up no other', async (scope) => {
  const sockets = [];
  const silent = net.createServer((socket) => sockets.push(socket.on('error', () => {})));
  await once(silent.listen(0, '127.0.0.1'), 'listening');
  const hangUp = () => [silent.close(), sockets.map((socket) => socket.destroy())];
  scope.own({ close: hangUp });
  const url = `http://127.0.0.1:${silent.address().port}/hung`;
  const hung = { projects: ['*'], s3: { url, access_key_id: 'id', secret_access_key: 'secret' } };
  const bucket = newBucket(scope);
  const broker = await startWithDestinations(scope, {
    buckets: { hung, [BUCKET]: bucket.mapping },
  });
  const topic = await broker.api.addTopic('orders');

  let answers = 0;
  const creations = Array.from({ length: 12 }, (_, index) =>
    assertStatus('FAILED_PRECONDITION', () =>
      broker.api
        .addSubscription(`hung-${index}`, topic, toFiles({ bucket: 'hung' }))
        .finally(() => answers++),
    ),
  );
  await until('all of its threads to hang', () => sockets.length >= 8);
  const subscription = await broker.api.addSubscription('kept', topic, toFiles({ maxBytes: 1000 }));
  await broker.api.publish(topic, ['x'.repeat(1000)]);
  await drained(broker, subscription);
  assert.equal(answers, 0);

  hangUp();
  await Promise.all(creations);
});
