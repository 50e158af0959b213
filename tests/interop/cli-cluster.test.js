// How an operator sees a cluster: tidings cluster status, and the metrics that deploy/ names.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import path from 'node:path';

import { topicName } from './support/api.js';
import { Cli, linesOf } from './support/cli.js';
import { Broker } from './support/broker.js';
import { clusterTests } from './support/cluster.js';
import { scrape } from './support/metrics.js';
import { PASSWORD } from './support/postgres.js';
import { scopedTest } from './support/scope.js';
import { ROOT } from './support/settings.js';

const clusterTest = clusterTests();

const cellsOf = (table) => linesOf(table).map((line) => line.split(/ {2,}/));

clusterTest('the status lists the brokers, and who owns what', async ({ cluster, scope }) => {
  const ids = ['audit', 'orders', 'refunds'];
  for (const id of ids) await cluster.brokers[0].api.addTopic(id);
  await cluster.settled();
  const cli = new Cli(scope, cluster.brokers[1].address);

  const status = await cli.json('cluster status --topics');
  assert.deepEqual(
    status.brokers.map(({ address, state, reachable, topicCount }) => [
      address,
      state,
      reachable,
      topicCount,
    ]),
    cluster.brokers.map(({ address }) => [address, 'SERVING', true, 1]),
  );
  assert.deepEqual([status.answeredBy, status.healthy], [status.brokers[1].id, true]);

  const [brokers, topics] = (await cli.ok('cluster status --topics'))
    .split(/(?<=\n)\n/)
    .map(cellsOf);
  assert.deepEqual(
    brokers.slice(1).map((cells) => [...cells.slice(0, 4), cells.at(-1)]),
    status.brokers.map(({ id, address, peerAddress }) => [
      `${id}`,
      address,
      peerAddress,
      'serving',
      '1',
    ]),
  );
  for (const [row, id] of ids.entries()) {
    const { address } = await cluster.ownerOf(topicName(id));
    const owner = status.brokers.find((broker) => broker.topics.includes(topicName(id)));
    assert.deepEqual(topics[row + 1], [id, `${owner.id}`, address]);
  }
  assert.doesNotMatch(await cli.ok('cluster status'), /orders/);

  const { stdout, stderr } = cluster.brokers[0].daemon;
  assert.match(stdout, /Its data is in .*127\.0\.0\.1/);
  assert.ok(!(stdout + stderr).includes(PASSWORD));

  const namesIn = (text) => new Set(text.match(/tidings_cluster_\w+/g));
  const read = (file) => readFileSync(path.join(ROOT, file), 'utf8');
  const served = namesIn((await scrape(cluster.brokers[0])).text);
  assert.deepEqual(namesIn(read('docs/monitoring.md')), served);
  const deployed = ['alerts.yml', 'grafana-dashboard.json'].map((name) =>
    read(`deploy/monitoring/${name}`),
  );
  assert.deepEqual(namesIn(deployed.join()), served);
});

clusterTest(
  'the status fails while a broker is dead, and can wait for the cluster',
  async ({ cluster, scope }) => {
    const [asked, other] = cluster.brokers;
    const cli = new Cli(scope, asked.address);
    await cli.fails('cluster status --wait-for 3 --timeout 250ms', 6, /2 serving brokers, not 3/);

    await cluster.kill(other);
    const { code, stdout, stderr } = await cli.run('cluster status');
    assert.equal(code, 1, stderr);
    assert.match(stdout, new RegExp(`${other.address} .* unreachable`));
    assert.match(stderr, /not healthy: broker \d+ does not answer/);
    assert.equal(JSON.parse((await cli.run('cluster status --json')).stdout).healthy, false);

    const absent = new Cli(scope, other.address);
    await absent.fails('cluster status', 5, /cannot reach/);
    const waiting = absent.start('cluster status --wait-for 2');
    await cluster.restart(other);
    assert.equal((await waiting.ended()).code, 0, waiting.stderr);
  },
  { size: 2 },
);

scopedTest('a broker that is in no cluster says so, without a wait', async (scope) => {
  const broker = new Broker(scope, true);
  await broker.start();
  const cli = new Cli(scope, broker.address);
  await cli.fails('cluster status --wait-for 1 --timeout 1h', 1, /in no cluster/);
});
