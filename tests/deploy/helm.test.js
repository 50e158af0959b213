// Runs the daemon as the chart's pod would: on the rendered settings, volumes and probes.
import '../interop/support/own-network.js';

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { scopedTest } from '../interop/support/scope.js';
import { runTidingsd } from '../interop/support/secured.js';
import { userShell } from '../interop/support/shell.js';
import { mountVolumes, render } from './chart.js';

const CLUSTER = { enabled: true, storeSecret: 'database' };

async function startPod(scope, objects, secrets = {}) {
  const root = path.join(scope.folder, 'pod');
  mountVolumes(root, objects, secrets);
  const [container] = objects.StatefulSet.spec.template.spec.containers;
  const variables = Object.fromEntries(
    container.env.map(({ name, value }) => [name, root + value]),
  );
  await scope.spawnDaemon(container.args ?? [], variables).address();

  for (const kind of ['startupProbe', 'readinessProbe', 'livenessProbe']) {
    const probe = container[kind].httpGet;
    const { containerPort } = container.ports.find((port) => port.name === probe.port);
    // Like the kubelet's: to the pod's own address, and with no check of the certificate.
    const url = `${probe.scheme}://10.1.2.3:${containerPort}${probe.path}`;
    const curl = `curl --silent --fail --insecure --connect-to ::127.0.0.2: ${url}`;
    assert.equal((await userShell(scope).shell(curl)).code, 0, url);
  }
}

test('the chart refuses what is unsafe or misspelt', () => {
  for (const [values, cause] of [
    [{}, /needs TLS and a login/],
    [{ secrets: { tls: 'certificate' } }, /needs TLS and a login/],
    [{ insecure: 'false' }, /insecure/],
    [{ insecure: true, replicas: 3 }, /replicas/],
    [{ insecure: true, settings: { 'data-dir': '/tmp' } }, /leave out settings\.data-dir/],
    [{ insecure: true, settings: { dev: true } }, /leave out settings\.dev/],
    [{ secrets: { tls: 'a', login: 'b' }, serviceMonitor: { enabled: true } }, /tokenSecret/],
    [{ insecure: true, settings: { store: 'postgres://db' } }, /leave out settings\.store/],
    [{ insecure: true, cluster: { storeSecret: 'database' } }, /cluster\.enabled=true/],
    [{ insecure: true, cluster: { enabled: true } }, /cluster\.storeSecret/],
    [{ insecure: true, cluster: { ...CLUSTER, blobStore: 's3://b' } }, /cluster\.blobSecret/],
    [{ insecure: true, cluster: { ...CLUSTER, peerPort: 8085 } }, /peerPort/],
    [{ insecure: true, cluster: CLUSTER, backupClaim: 'backups' }, /leave out backupClaim/],
    [{ cluster: CLUSTER }, /needs TLS and a login/],
  ]) {
    assert.throws(() => render(values), cause);
  }
});

// cluster.test.js runs these pods.
test('a cluster has no volume, loses one pod at a time, and has each pod scraped', () => {
  assert.deepEqual(Object.keys(render({ insecure: true })).sort(), [
    'ConfigMap',
    'Service',
    'StatefulSet',
  ]);

  const cluster = { ...CLUSTER, replicas: 5 };
  const objects = render({ insecure: true, cluster, serviceMonitor: { enabled: true } });
  const { Deployment, PodDisruptionBudget, Service, ServiceMonitor, StatefulSet } = objects;
  assert.equal(StatefulSet, undefined);
  assert.doesNotMatch(JSON.stringify(objects), /persistentVolumeClaim|\/var\/lib\/tidings/);
  assert.equal(Deployment.spec.replicas, 5);
  assert.equal(Deployment.spec.strategy.rollingUpdate.maxUnavailable, 0);
  assert.equal(PodDisruptionBudget.spec.maxUnavailable, 1);

  const { labels } = Deployment.spec.template.metadata;
  assert.deepEqual(PodDisruptionBudget.spec.selector.matchLabels, labels);
  assert.deepEqual(Service.spec.selector, labels);
  assert.deepEqual(
    Service.spec.ports.map(({ targetPort }) => targetPort),
    ['api'],
  );
  assert.deepEqual(
    ServiceMonitor.spec.endpoints.map(({ port }) => port),
    ['api'],
  );
});

scopedTest('the insecure pod serves, in the image of this version', async (scope) => {
  const objects = render({ insecure: true });
  await startPod(scope, objects);
  await userShell(scope).ok('topics create orders');

  const version = (await runTidingsd(scope, '--version')).trim().split(' ')[1];
  assert.equal(objects.StatefulSet.spec.template.spec.containers[0].image, `tidings:${version}`);
});

scopedTest('the secured pod serves its seed, backs up, and can be scraped', async (scope) => {
  await runTidingsd(scope, 'init', '--host', 'tidings.default.svc');
  const read = (name) => readFileSync(path.join(scope.folder, name), 'utf8');
  const objects = render({
    secrets: { tls: 'pair', login: 'admin', keyring: 'keys', destinations: 'places' },
    seed: 'topics:\n  - name: orders\nsubscriptions:\n  - { name: billing, topic: orders }\n',
    backupClaim: 'backups',
    extraVolumes: [{ name: 'exports', emptyDir: {} }],
    extraVolumeMounts: [{ name: 'exports', mountPath: '/srv/tidings' }],
    serviceMonitor: { enabled: true, tokenSecret: 'scraper', caSecret: 'authority' },
  });
  await startPod(scope, objects, {
    pair: { 'tls.crt': read('server.pem'), 'tls.key': read('server.key') },
    admin: { 'admin.pub': read('admin.pub') },
    keys: { 'keyring.yaml': read('keyring.yaml') },
    places: {
      'destinations.yaml':
        "buckets:\n  archive:\n    projects: ['*']\n    directory: /srv/tidings\n",
    },
  });

  await userShell(scope, { TIDINGS_CA_FILE: 'ca.pem' }).fails('topics list', 7, /./);
  const admin = userShell(scope, { TIDINGS_CA_FILE: 'ca.pem', TIDINGS_KEY_FILE: 'admin.json' });
  await admin.ok('publish orders tea');
  assert.match(await admin.ok('pull billing'), /tea/);
  await admin.ok('backups create');

  await admin.ok('accounts create scraper');
  await admin.ok('iam grant scraper metrics --broker');
  await admin.ok('accounts issue-token scraper --output token');
  const [{ scheme, path: route, tlsConfig }] = objects.ServiceMonitor.spec.endpoints;
  const scrape = await admin.shell(`curl --silent --fail --cacert ca.pem --connect-to ::127.0.0.2: \
    --oauth2-bearer "$(cat token)" ${scheme}://${tlsConfig.serverName}:8085${route}`);
  assert.match(scrape.stdout, /billing/);
});
