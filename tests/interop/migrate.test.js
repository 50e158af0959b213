// tidingsd migrate, between data directories and clusters.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync, readdirSync, statSync, truncateSync } from 'node:fs';
import path from 'node:path';
import { after, before } from 'node:test';

import { checkSample, copySample } from './format-1/checks.js';
import { Broker } from './support/broker.js';
import { Cluster } from './support/cluster.js';
import { EXACTLY_ONCE } from './support/features.js';
import { keyName, Keyring } from './support/keyring.js';
import { LoginBroker } from './support/login.js';
import { PASSWORD, Postgres } from './support/postgres.js';
import { scopedTest } from './support/scope.js';
import { runTidingsd } from './support/secured.js';
import { connectTo, listenOnFreePort } from './support/sockets.js';
import { MIB } from './support/usage.js';
import { until } from './support/waiting.js';

let postgres;
before(async () => (postgres = await Postgres.create()));
after(() => postgres.close());

const newStore = async () => postgres.connection(await postgres.addDatabase());
const migration = (from, to) => ['migrate', '--from', from, '--to', to];
const migrate = (scope, from, to) => runTidingsd(scope, ...migration(from, to));

async function assertRefuses(scope, words, pattern) {
  const run = scope.spawnDaemon(words);
  assert.equal(await run.ended(), 1, run.stdout);
  assert.match(run.stderr, pattern);
  assert.ok(!(run.stdout + run.stderr).includes(PASSWORD), run.stderr);
}

function filesIn(folder) {
  const files = readdirSync(folder, { recursive: true }).map((name) => path.join(folder, name));
  return new Map(files.filter((f) => statSync(f).isFile()).map((f) => [f, readFileSync(f)]));
}

// The sample has backlogs, acks, snapshots, schemas, policies, accounts, exactly-once leases,
// encrypted messages and the key that signs push tokens.
scopedTest('the sample of format 1 goes into a cluster and back, with no key', async (scope) => {
  const source = path.join(scope.folder, 'sample');
  const flags = ['--keyring', copySample(scope, source)];
  const files = filesIn(source);
  const [first, second] = [await newStore(), await newStore()];
  const summary = await migrate(scope, source, first);
  assert.match(summary, /^Copied and verified: topics [1-9]\d*, subscriptions [1-9]/);
  assert.ok(!summary.includes(PASSWORD));
  assert.deepEqual(filesIn(source), files);

  const single = new LoginBroker(scope, false);
  await migrate(scope, first, second);
  await migrate(scope, second, single.dataDir);
  await runTidingsd(scope, 'check', '--data-dir', single.dataDir);
  await single.start(flags);
  await checkSample(scope, single);
  await single.daemon.stop();

  const cluster = await Cluster.start(scope, {
    store: first,
    size: 2,
    flags,
    BrokerType: LoginBroker,
  });
  await checkSample(scope, cluster.brokers[0]);
});

scopedTest(
  'what a cluster has done comes back, once its killed brokers have no lease',
  async (scope) => {
    const cluster = await Cluster.start(scope, { postgres, size: 2, lease: '2s' });
    const { api } = cluster.brokers[0];
    const { topic, subscription } = await api.addQueue('orders', EXACTLY_ONCE);
    const ids = await api.publish(topic, ['acked', 'leased']);
    const [acked, leased] = await api.pullAll(subscription, 2);
    await api.ack(subscription, [acked]);
    ids.push(...(await api.publish(topic, ['waiting'])));
    const single = new Broker(scope, false);

    await assertRefuses(scope, migration(cluster.store, single.dataDir), /in use/);
    assert.ok(!existsSync(single.dataDir));
    for (const broker of cluster.brokers) await cluster.kill(broker);
    await until('the leases to run out', async () => {
      const run = scope.spawnDaemon(['migrate', '--store', cluster.store, '--to', single.dataDir]);
      if ((await run.ended()) !== 0) assert.match(run.stderr, /in use/);
      return (await run.ended()) === 0;
    });

    await single.start();
    ids.push(...(await single.api.publish(topic, ['new'])));
    const received = await single.api.pullAll(subscription, 2);
    assert.deepEqual(
      received.map(({ message }) => message.messageId),
      ids.slice(2),
    );
    await single.api.ack(subscription, [leased]);
  },
);

scopedTest('the id ceiling goes along, as do the needs of a login and a keyring', async (scope) => {
  const broker = new LoginBroker(scope, false);
  const keyring = new Keyring(scope, broker);
  await keyring.run('create', keyName('main'), '--default');
  const serve = async (directory, use) => {
    broker.storageFlags = ['--data-dir', directory];
    await broker.start(keyring.flags);
    const result = await use(broker.admin);
    await broker.daemon.stop();
    return result;
  };
  const { topic } = await serve('first', (api) => api.addQueue());
  // A repair moves the ids two years ahead of the clock.
  await runTidingsd(scope, 'repair', '--data-dir', 'first', '--into', 'ahead');
  const [earlier] = await serve('ahead', (api) => api.publish(topic, ['tea']));

  const store = await newStore();
  await migrate(scope, 'ahead', store);
  await migrate(scope, store, 'copy');
  const [later] = await serve('copy', (api) => api.publish(topic, ['jam']));
  assert.ok(BigInt(later) > BigInt(earlier));

  const onStore = ['--store', store, '--listen', '127.0.0.1:0'];
  await assertRefuses(scope, [...onStore, ...keyring.flags], /with a login/);
  await assertRefuses(scope, [...onStore, '--admin-key', 'admin.pub'], /is encrypted with/);
});

// Starts a migration whose connections to PostgreSQL stand still once they have carried `bytes`.
async function startStalled(scope, from, to, bytes) {
  let left = bytes;
  const relay = await listenOnFreePort((client) => {
    const server = connectTo(postgres.address);
    for (const [one, other] of [
      [client, server],
      [server, client],
    ]) {
      one.on('data', (data) => (left -= data.length) > 0 && other.write(data));
      one.on('error', () => {}).on('close', () => other.destroy());
    }
  });
  scope.ownLast(relay);
  const words = migration(from, to).map((word) => word.replace(postgres.address, relay.address));
  const run = scope.spawnDaemon(words);
  await until(
    () => `the copy to stall: ${run.stderr}`,
    () => left <= 0,
  );
  return run;
}

// PostgreSQL takes a moment to notice that the last one is gone.
const migrateAgain = (scope, from, to) =>
  until('the migration', async () => {
    const run = scope.spawnDaemon(migration(from, to));
    if ((await run.ended()) !== 0) assert.match(run.stderr, /another migration/);
    return (await run.ended()) === 0;
  });

scopedTest('an interrupted copy is never served, and running it again redoes it', async (scope) => {
  const broker = new Broker(scope, false);
  await broker.start();
  const { topic, subscription } = await broker.api.addQueue();
  const messages = Array.from({ length: 48 }, () => ({ data: randomBytes(MIB / 4) }));
  await broker.api.publish(topic, messages, 1);
  await broker.daemon.stop();

  const store = await newStore();
  const inward = await startStalled(scope, broker.dataDir, store, 10 * MIB);
  copySample(scope, path.join(scope.folder, 'other'));
  await assertRefuses(scope, migration('other', store), /another migration/);
  await inward.kill();
  const inStore = { database: new URL(store).pathname.slice(1), schema: 'tidings' };
  const copied = Number(await postgres.sql('SELECT count(*) FROM log', inStore));
  assert.ok(copied > 0 && copied < messages.length, `${copied} batches were copied`);
  await assertRefuses(scope, ['--store', store, '--listen', '127.0.0.1:0'], /did not finish/);
  await assertRefuses(scope, migration(store, 'back'), /did not finish/);
  await migrateAgain(scope, broker.dataDir, store);

  await (await startStalled(scope, store, 'back', 10 * MIB)).kill();
  broker.storageFlags = ['--data-dir', 'back'];
  await assertRefuses(scope, [...broker.storageFlags, '--listen', '127.0.0.1:0'], /did not finish/);
  await migrateAgain(scope, store, 'back');

  await broker.start();
  const received = await broker.api.pullAll(subscription, messages.length);
  const joined = (all) => Buffer.concat(all.map(({ data }) => data));
  assert.ok(joined(received.map(({ message }) => message)).equals(joined(messages)));
});

scopedTest('a store that is in use, taken, missing or damaged is refused', async (scope) => {
  const broker = new Broker(scope, false);
  await broker.start();
  const sample = path.join(scope.folder, 'sample');
  copySample(scope, sample);
  const [taken, empty] = [await newStore(), await newStore()];
  await migrate(scope, sample, taken);
  const live = await Cluster.start(scope, { postgres, size: 1 });

  for (const [words, pattern] of [
    [migration(broker.dataDir, empty), /in use/],
    [migration(sample, live.store), /in use/],
    [migration(sample, taken), /holds data already/],
    [migration(taken, sample), /holds data already/],
    [migration(taken, taken), /one store/],
    [migration(sample, `${sample}/inner`), /outside it/],
    [migration('missing', empty), /no data directory/],
    [migration(empty, 'new'), /no store in/],
    [migration(sample, `host=db password=${PASSWORD}`), /--to is not valid/],
    [migration(sample, taken.replace('://', ':/')), /--to is not valid/],
    [[...migration(sample, 'new'), '--to-blob-store', 's3://b'], /has no blob store/],
    [['migrate', '--from', sample], /give --to/],
    [['check', '--store', taken], /a cluster has none/],
    [['repair', '--store', taken, '--into', 'new'], /a cluster has none/],
    [['restore', '--store', taken], /a cluster has none/],
  ]) {
    await assertRefuses(scope, words, pattern);
  }
  truncateSync(
    [...filesIn(sample).keys()].find((file) => file.endsWith('.blob')),
    10,
  );
  await assertRefuses(scope, migration(sample, empty), /damaged/);
  for (const name of ['missing', 'new']) assert.ok(!existsSync(path.join(scope.folder, name)));
  await migrate(scope, taken, empty);
});
