// deploy/monitoring and the manual, against a real Prometheus that scrapes the daemon.
import assert from 'node:assert/strict';
import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';

import { loginTest } from './support/login.js';
import { numbered } from './support/messages.js';
import { MONITORING, promtool, scrape, startPrometheusProgram } from './support/metrics.js';
import { pushingTo, startUntrustedEndpoint } from './support/push-endpoint.js';
import { scopedTest } from './support/scope.js';
import { ROOT } from './support/settings.js';
import { until } from './support/waiting.js';

const read = (name) => readFileSync(path.join(MONITORING, name), 'utf8');
// cli-cluster.test.js checks the rest.
const isOfOneBroker = (text) => !text.includes('tidings_cluster_');
const namesIn = (text) =>
  new Set(text.match(/\b(tidings|process)_[a-z_]*[a-z]\b/g).filter(isOfOneBroker));

scopedTest('promtool accepts the example, and each rule passes its tests', async (scope) => {
  await promtool(scope, ['check', 'config', path.join(MONITORING, 'prometheus.yml')]);
  await promtool(scope, ['test', 'rules', path.join(MONITORING, 'alerts.test.yml')]);
  for (const [, alert] of read('alerts.yml').matchAll(/alert: (\w+)/g))
    assert.match(read('alerts.test.yml'), new RegExp(`- alertname: ${alert}\n`));
});

// Runs the example's configuration with a token, and returns a function that calls the HTTP API.
async function startPrometheus(scope, broker, token) {
  const config = read('prometheus.yml')
    .replace('127.0.0.1:8085', broker.address)
    .replace('scrape_interval: 15s', 'scrape_interval: 1s')
    .replace(/# (authorization: .*)\/etc\/prometheus\//, '$1');
  writeFileSync(path.join(scope.folder, 'prometheus.yml'), config);
  writeFileSync(path.join(scope.folder, 'tidings-token'), token);
  copyFileSync(path.join(MONITORING, 'alerts.yml'), path.join(scope.folder, 'alerts.yml'));
  const run = startPrometheusProgram(scope, 'prometheus', [
    '--config.file=prometheus.yml',
    '--storage.tsdb.path=series',
    '--web.listen-address=127.0.0.1:0',
  ]);
  await until(
    () => `Prometheus to be ready: ${run.stderr}`,
    () => run.stderr.includes('Server is ready to receive web requests'),
  );
  const [, address] = /msg="Listening on" address=(127\.0\.0\.1:\d+)/.exec(run.stderr);
  return async (query) => {
    const response = await fetch(
      `http://${address}/api/v1/query?${new URLSearchParams({ query })}`,
    );
    const { data, error } = await response.json();
    assert.equal(error, undefined, query);
    return data.result.map(({ value }) => Number(value[1]));
  };
}

function dashboardQueries(instance) {
  const { panels, templating } = JSON.parse(read('grafana-dashboard.json'));
  const ofVariables = templating.list.map(({ query }) => /^label_values\((.*), \w+\)$/.exec(query));
  const values = { instance, project: 'shop', subscription: '.+', __rate_interval: '1m' };
  return [
    ...panels.flatMap(({ targets = [] }) => targets.map(({ expr }) => expr)),
    ...ofVariables.filter(Boolean).map((match) => match[1]),
  ]
    .filter(isOfOneBroker)
    .map((query) => query.replace(/\$(\w+)/g, (_, name) => values[name]));
}

loginTest(
  'Prometheus scrapes with the metrics role, and finds all that the files name',
  async ({ broker, admin, scope }) => {
    const { token } = await broker.addAccount('prometheus', { broker: 'roles/monitoring.viewer' });
    const query = await startPrometheus(scope, broker, token);
    const { topic } = await admin.addQueue('billing');
    await admin.addSubscription('pushed', topic, pushingTo(await startUntrustedEndpoint(scope)));
    await admin.publish(topic, numbered(7));

    const [, kedaQuery] = /^ +query: (.*)$/m.exec(read('keda.yaml'));
    await until('the backlog', async () => (await query(kedaQuery))[0] === 7);
    assert.deepEqual(await query(kedaQuery), [7]);
    assert.deepEqual(await query('up{job="tidings"}'), [1]);
    for (const each of dashboardQueries(broker.address))
      await until(`a result of ${each}`, async () => (await query(each)).length > 0);
    for (const name of namesIn(read('alerts.yml')))
      assert.notDeepEqual(await query(name), [], name);

    const { text } = await scrape(broker, '', { headers: { authorization: `Bearer ${token}` } });
    await promtool(scope, ['check', 'metrics'], text);
    const manual = readFileSync(path.join(ROOT, 'docs/monitoring.md'), 'utf8');
    assert.deepEqual(namesIn(manual), namesIn(text.match(/^# TYPE .*/gm).join(' ')));
  },
  {
    dev: false,
    flags: ['--backup-dir', 'backups', '--max-stored', '1GiB', '--push-networks', '127.0.0.0/8'],
  },
);
