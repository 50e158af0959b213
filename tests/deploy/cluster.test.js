// Runs a cluster as the chart and the compose file set it up. Each pod or container is a process
// on a loopback address of its own.
import assert from 'node:assert/strict';
import { randomBytes, randomInt } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { after, before } from 'node:test';

import yaml from 'js-yaml';

import { Cli } from '../interop/support/cli.js';
import { PASSWORD, Postgres } from '../interop/support/postgres.js';
import { scopedTest } from '../interop/support/scope.js';
import { ROOT } from '../interop/support/settings.js';
import { until } from '../interop/support/waiting.js';
import { mountVolumes, render } from './chart.js';

const HAPROXY = path.join(ROOT, 'build/tools/haproxy/usr/sbin/haproxy');
const OBJECT_STORE_PATIENCE_MS = 90_000;

const NETWORK = `127.${randomInt(1, 255)}.${randomInt(255)}`;
let hostsMade = 0;
const newHost = () => `${NETWORK}.${++hostsMade}`;

const readDeployed = (name) => readFileSync(path.join(ROOT, 'deploy', name), 'utf8');

let postgres;
before(async () => (postgres = await Postgres.create()));
after(() => postgres.close());

// Starts a broker on a settings file that says 0.0.0.0 where it now gets `host`.
function startBroker(scope, host, settings, variables) {
  const file = path.join(scope.folder, `${host}.yaml`);
  writeFileSync(file, settings.replaceAll('0.0.0.0', host));
  return scope.spawnDaemon([], { ...variables, TIDINGS_CONFIG: file });
}

scopedTest("the chart's pods form a cluster, and one can be replaced", async (scope) => {
  const objects = render({ insecure: true, cluster: { enabled: true, storeSecret: 'database' } });
  const secrets = { database: { url: postgres.connection(await postgres.addDatabase()) } };
  mountVolumes(scope.folder, objects, secrets);
  const [{ env, ports }] = objects.Deployment.spec.template.spec.containers;
  const portOf = (name) => ports.find((port) => port.name === name).containerPort;
  const startPod = () => {
    const host = newHost();
    const valueOf = ({ value, valueFrom: { secretKeyRef: secret, fieldRef } = {} }) =>
      value ??
      (secret ? secrets[secret.name][secret.key] : { 'status.podIP': host }[fieldRef.fieldPath]);
    const variables = Object.fromEntries(env.map((each) => [each.name, valueOf(each)]));
    const settings = readFileSync(scope.folder + variables.TIDINGS_CONFIG, 'utf8');
    const daemon = startBroker(scope, host, settings, variables);
    return { host, daemon, cli: new Cli(scope, `${host}:${portOf('api')}`) };
  };

  const pods = Array.from({ length: objects.Deployment.spec.replicas }, startPod);
  const { brokers } = await pods[0].cli.json('cluster status --wait-for 3');
  assert.deepEqual(
    brokers.map(({ peerAddress }) => peerAddress).sort(),
    pods.map(({ host }) => `${host}:${portOf('peers')}`),
  );
  await pods[0].cli.ok('topics create orders');
  await pods[1].cli.ok('subscriptions create billing --topic orders');
  await pods[2].cli.ok('publish orders tea');

  const fresh = startPod();
  await fresh.cli.ok('cluster status --wait-for 4');
  for (const { daemon } of pods) await daemon.stop();
  assert.match(await fresh.cli.ok('pull billing'), /tea/);
});

// Returns its shell, once its health check passes.
async function startObjectStore(scope, host, { command, environment, healthcheck }) {
  const shell = new Cli(scope);
  const PATH = `${path.join(ROOT, 'build/tools/object-store/bin')}:${process.env.PATH}`;
  shell.options.env = { ...environment, HOME: scope.folder, PATH };
  const onHost = (text) => text.replace(/127\.0\.0\.1|0\.0\.0\.0/g, host);
  // The image adds the first two.
  const added = [
    '-dir=.',
    '-volume.max=0',
    '-filer.localSocket=filer.sock',
    '-s3.localSocket=s3.sock',
  ];
  const server = shell.startProgram('weed', [...command.map(onHost), ...added]);
  await until(
    () => `the health check; the log:\n${server.stderr.slice(-5000)}`,
    async () => (await shell.shell(onHost(healthcheck.test[1]))).code === 0,
    OBJECT_STORE_PATIENCE_MS,
  );
  return shell;
}

// As the compose file's restart policy does: a new object store may hold up its first requests.
function startWithRestarts(start) {
  const startOnce = async () => {
    const broker = start();
    await until('its start', () => broker.hasEnded || broker.stdout.includes('is serving on'));
    if (!broker.hasEnded) return broker;
    await broker.ended();
    assert.match(broker.stderr, /cannot reach the object store/);
    return null;
  };
  return until('a broker that starts', startOnce, OBJECT_STORE_PATIENCE_MS);
}

scopedTest('the compose file passes gRPC and REST, and outlives a broker', async (scope) => {
  const filled = readDeployed('compose/compose.yaml')
    .replace(/\$\{\w+:\?.*\}/g, PASSWORD)
    .replaceAll('$$', '$');
  const { services } = yaml.load(filled);
  const hosts = Object.fromEntries(Object.keys(services).map((name) => [name, newHost()]));
  const resolved = (text) =>
    text
      .replace('@postgres/', `@${postgres.address}/`)
      .replace(/([\w-]+)(?=:(8085|8333))/g, (name) => hosts[name] ?? name);
  const variablesOf = (environment) => JSON.parse(resolved(JSON.stringify(environment)));

  await postgres.sql('CREATE DATABASE tidings OWNER tidings');
  const objectStore = await startObjectStore(scope, hosts.s3, services.s3);
  const settings = readDeployed('docker/tidings.yaml');
  const brokers = await Promise.all(
    Object.entries(services)
      .filter(([, { build }]) => build)
      .map(([name, { environment }]) =>
        startWithRestarts(() =>
          startBroker(scope, hosts[name], settings, variablesOf(environment)),
        ),
      ),
  );
  const cli = new Cli(scope, `${hosts.balancer}:8085`);
  const config = resolved(readDeployed('compose/haproxy.cfg'))
    .replace('bind :', `bind ${hosts.balancer}:`)
    .replace('parse-resolv-conf', `nameserver unused ${hosts.balancer}:5353`);
  cli.startProgram(HAPROXY, ['-db', '-f', cli.file('haproxy.cfg', config)]);

  await cli.ok('cluster status --wait-for 3');
  await cli.ok('topics create orders');
  await cli.ok('subscriptions create billing --topic orders');
  const large = randomBytes(2 << 20).toString('hex');
  await cli.ok('publish orders', large);
  const usage = await objectStore.shell(
    `echo fs.du /buckets/tidings | weed shell -master=${hosts.s3}:9333`,
  );
  assert.match(usage.stdout, /logical size:\s*\d{7}/);
  const rest = await fetch(`http://${hosts.balancer}:8085/v1/cluster?withTopics=true`);
  const owner = (await rest.json()).brokers.find(({ topics }) => topics?.length > 0);

  await brokers.find(({ stdout }) => stdout.includes(owner.address)).kill();
  await cli.ok('cluster status --wait-for 2');
  assert.ok((await cli.ok('pull billing')).includes(large));

  // What is in the bucket can be migrated out of it, and into another prefix.
  await cli.ok('publish orders', large);
  for (const broker of brokers.filter(({ hasEnded }) => !hasEnded)) await broker.stop();
  const variables = variablesOf(services['broker-1'].environment);
  const copy = [
    `${variables.TIDINGS_STORE}?schema=copy`,
    variables.TIDINGS_BLOB_STORE.replace('cluster', 'copy'),
  ];
  for (const words of [
    ['--to', copy[0], '--to-blob-store', copy[1]],
    ['--from', copy[0], '--from-blob-store', copy[1], '--to', 'single'],
  ]) {
    const run = scope.spawnDaemon(['migrate', ...words], variables);
    assert.equal(await run.ended(), 0, run.stderr);
  }
  const single = scope.spawnDaemon(['--data-dir', 'single', '--listen', '127.0.0.1:0']);
  assert.ok((await new Cli(scope, await single.address()).ok('pull billing')).includes(large));
});
