// Who owns each topic as brokers come and go, and as PostgreSQL does.
import assert from 'node:assert/strict';

import { assertRefused, INVALID } from './support/ack-refusals.js';
import { addDatabase, clusterTests } from './support/cluster.js';
import { consume, EXACTLY_ONCE, expectTexts, tagged } from './support/features.js';
import { numbered, range } from './support/messages.js';
import { PASSWORD } from './support/postgres.js';
import { refusal } from './support/refusal.js';
import { SANITIZED } from './support/settings.js';
import { assertStatuses } from './support/statuses.js';
import { until } from './support/waiting.js';

const clusterTest = clusterTests();
const SHORT_LEASE = { lease: SANITIZED ? '6s' : '2s' };

const once = (text) => tagged(text, { 'tidings-dedup-id': text });
const countsOf = ({ brokers }) => brokers.map(({ topicCount }) => topicCount);

function assertRising(ids) {
  assert.ok(
    ids.every((id, index) => index === 0 || BigInt(ids[index - 1]) < BigInt(id)),
    `${ids}`,
  );
}

clusterTest(
  'topics spread, and some move whole to a broker that joins',
  async ({ cluster }) => {
    const { api } = cluster.brokers[0];
    const queues = [];
    for (const id of numbered(6, 'queue')) {
      const queue = await api.addQueue(id);
      const ids = await api.publish(queue.topic, [once('acked')]);
      await consume(api, queue.subscription, ['acked']);
      ids.push(...(await api.publish(queue.topic, [once('waiting')])));
      queues.push({ ...queue, ids });
    }
    const before = await cluster.status();
    assert.deepEqual(countsOf(before), [3, 3]);

    const newcomer = await cluster.add();
    const after = await cluster.settled();
    assert.deepEqual(countsOf(after), [2, 2, 2]);
    for (const [index, { topics }] of before.brokers.entries())
      assert.ok(after.brokers[index].topics.every((topic) => topics.includes(topic)));

    for (const { topic, subscription, ids } of queues) {
      const again = await newcomer.api.publish(topic, ['acked', 'waiting', 'new'].map(once));
      assert.deepEqual(again.slice(0, 2), ids);
      assertRising(again);
      await expectTexts(api, subscription, ['waiting', 'new']);
    }
  },
  { size: 2 },
);

// Nothing here retries, and the lease is too long to run out.
clusterTest('a stop hands topics over, and no publish fails or doubles', async ({ cluster }) => {
  const [first, second, { api }] = cluster.brokers;
  const { topic, subscription } = await api.addQueue();
  const published = [];
  let isDone = false;
  async function publishInTurn(publisher) {
    const ids = [];
    while (!isDone) {
      const text = `${publisher}-${ids.length}`;
      ids.push(...(await api.publish(topic, [text])));
      published.push(text);
    }
    assertRising(ids);
  }
  function morePublishes() {
    const wanted = published.length + 20;
    return until('more publishes', () => published.length >= wanted);
  }
  async function stopOwners() {
    for (const owner of [first, second]) {
      await morePublishes();
      assert.equal(await cluster.ownerOf(topic), owner);
      await cluster.stop(owner);
    }
    await morePublishes();
  }
  await Promise.all([stopOwners().finally(() => (isDone = true)), ...range(4).map(publishInTurn)]);
  await expectTexts(api, subscription, published);
  assert.deepEqual(countsOf(await cluster.settled()), [1]);
});

clusterTest('a restarted broker does not wait for its old lease', async ({ cluster }) => {
  const { api } = cluster.brokers.at(-1);
  const { topic, subscription } = await api.addQueue();
  await api.publish(topic, ['tea']);
  const owner = await cluster.ownerOf(topic);
  await cluster.kill(owner);
  await cluster.restart(owner);
  await cluster.settled();
  await expectTexts(api, subscription, ['tea']);
});

clusterTest(
  "a killed broker's topics go on elsewhere, with their acks and leases",
  async ({ cluster }) => {
    const { api } = cluster.brokers.at(-1);
    const { topic, subscription } = await api.addQueue('orders', EXACTLY_ONCE);
    const ids = await api.publish(topic, ['acked']);
    await consume(api, subscription, ['acked']);
    ids.push(...(await api.publish(topic, ['leased'])));
    const leased = await expectTexts(api, subscription, ['leased']);
    ids.push(...(await api.publish(topic, [once('waiting')])));

    await cluster.kill(await cluster.ownerOf(topic));
    await cluster.settled();
    const [repeated, later] = await api.publish(topic, [once('waiting'), 'later']);
    assert.equal(repeated, ids.at(-1));
    assertRising([...ids, later]);
    await expectTexts(api, subscription, ['waiting', 'later']);
    await api.ack(subscription, leased);
  },
  SHORT_LEASE,
);

clusterTest(
  'an owner that was paused past its lease confirms nothing by itself',
  async ({ cluster }) => {
    const { api } = cluster.brokers.at(-1);
    const { topic, subscription } = await api.addQueue('orders', EXACTLY_ONCE);
    const former = await cluster.ownerOf(topic);
    const ids = await former.api.publish(topic, ['tea']);
    const stale = await expectTexts(former.api, subscription, ['tea']);

    // These wait in its socket. Going by its memory alone, it would confirm both.
    cluster.pause(former);
    const publish = former.api.publish(topic, [once('late')]).catch((error) => error);
    const ack = former.api.ack(subscription, stale).catch((error) => error);
    await cluster.settled();
    await api.nack(subscription, stale);
    await expectTexts(api, subscription, ['tea']);
    ids.push(...(await api.publish(topic, ['meanwhile'])));

    cluster.resume(former);
    assert.match((await ack).message ?? 'confirmed', /UNAVAILABLE|INVALID_ARGUMENT/);
    const answer = await publish;
    await cluster.settled();
    const late = await former.api.publish(topic, [once('late')]);
    if (answer instanceof Error) assert.match(answer.message, /UNAVAILABLE/);
    else assert.deepEqual(answer, late);
    assertRising([...ids, ...late]);
    await expectTexts(api, subscription, ['meanwhile', 'late']);
    await assertRefused(former.api.ack(subscription, stale), INVALID, stale);
  },
  SHORT_LEASE,
);

clusterTest(
  'brokers refuse calls while PostgreSQL is down, and recover unaided',
  async ({ cluster, postgres }) => {
    const { brokers } = cluster;
    const { topic, subscription } = await brokers[0].api.addQueue();
    await brokers[0].api.publish(topic, ['before']);
    const statusOf = async ({ address }, path) => (await fetch(`http://${address}${path}`)).status;
    const allAnswer = (path, status) =>
      until(`${status} from ${path}`, async () =>
        (await Promise.all(brokers.map((it) => statusOf(it, path)))).every((it) => it === status),
      );

    await postgres.stop();
    try {
      await allAnswer('/readyz', 503);
      await allAnswer('/healthz', 200);
      // Until its lease runs out, an owner still delivers from memory.
      for (const { daemon } of brokers)
        await until('the lease to run out', () => daemon.stderr.includes('lost its lease'));
      for (const { api } of brokers) {
        await assertStatuses('UNAVAILABLE', {
          publish: () => api.publish(topic, ['refused']),
          pull: () => api.pullNow(subscription),
          create: () => api.addTopic('refused'),
        });
      }
    } finally {
      await postgres.start();
    }

    await allAnswer('/readyz', 200);
    await cluster.settled();
    for (const { api, daemon } of brokers) {
      await until('a publish', () => api.publish(topic, [once('after')]).catch(() => false));
      assert.ok(!daemon.stderr.includes(PASSWORD));
    }
    await expectTexts(brokers[1].api, subscription, ['before', 'after']);
    await brokers[1].api.addTopic('refused');
  },
  { ...SHORT_LEASE, size: 2 },
);

clusterTest(
  'a broker does not start on a PostgreSQL that does not sync',
  async ({ postgres, scope }) => {
    async function setFsync(value) {
      await postgres.sql(`ALTER SYSTEM SET fsync = ${value}; SELECT pg_reload_conf()`);
      await until('the setting', async () => (await postgres.sql('SHOW fsync')) === value);
    }
    await setFsync('off');
    scope.own({ close: () => setFsync('on') });
    const flags = ['--store', await addDatabase(postgres), '--listen', '127.0.0.1:0'];
    const said = await refusal(scope, flags);
    assert.match(said, /fsync/);
    assert.ok(!said.includes(PASSWORD), said);
  },
  { size: 0 },
);
