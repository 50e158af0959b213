// tidingsd init and renew, and what a broker that they set up allows.
import assert from 'node:assert/strict';
import { X509Certificate } from 'node:crypto';
import { mkdirSync, readdirSync, statSync, writeFileSync } from 'node:fs';

import { certify } from './support/certificates.js';
import { acknowledge, makeAuthority, startEndpoint } from './support/push-endpoint.js';
import { refusal } from './support/refusal.js';
import { scopedTest } from './support/scope.js';
import { connectTls, runTidingsd, SecuredBroker, securedTest } from './support/secured.js';
import { listenOnFreePort } from './support/sockets.js';
import { until } from './support/waiting.js';

const LOOPBACK = 'DNS:localhost, IP Address:127.0.0.1, IP Address:0:0:0:0:0:0:0:1';

const hostsOf = (broker) => new X509Certificate(broker.read('server.pem')).subjectAltName;
const modeOf = (file) => (statSync(file).mode & 0o777).toString(8);

scopedTest(
  'init writes its files, and only the public ones can be read by others',
  async (scope) => {
    const broker = new SecuredBroker(scope);
    const hosts = ['--host', 'Broker.Example', '--host', '192.0.2.7', '--host', '*.mq.example'];
    const said = await runTidingsd(scope, 'init', ...hosts, '--region', 'europe-west1');
    const modes = readdirSync(scope.folder).map((name) => [name, modeOf(broker.pathOf(name))]);
    assert.deepEqual(Object.fromEntries(modes), {
      'admin.json': '600',
      'admin.pub': '644',
      'ca.key': '600',
      'ca.pem': '644',
      'keyring.yaml': '600',
      'server.key': '600',
      'server.pem': '644',
      'tidings.yaml': '600',
    });
    assert.equal(
      hostsOf(broker),
      `DNS:broker.example, IP Address:192.0.2.7, DNS:*.mq.example, ${LOOPBACK}`,
    );
    assert.match(broker.read('tidings.yaml'), /^listen: 0\.0\.0\.0:8085$/m);
    assert.match(broker.read('tidings.yaml'), /^region: europe-west1$/m);
    assert.match(said, /--endpoint broker\.example:8085/);
    assert.doesNotMatch(said, /PRIVATE KEY/);
  },
);

scopedTest('init overwrites nothing, and leaves nothing when it refuses', async (scope) => {
  const broker = new SecuredBroker(scope);
  const refuses = async (flags, complaint) =>
    assert.match(await refusal(scope, ['init', ...flags.split(' ')]), complaint);
  for (const [flags, complaint] of [
    ['--threads 1', /--host is required/],
    ['--host https://broker.example', /without a scheme or a port/],
    ['--host broker.example:8085', /without a scheme or a port/],
    ['--host a.example,DNS:b.example', /use one name/],
    ['--host 10.0.0.256', /use one name/],
    ['--host 0.0.0.0', /not one to listen on/],
    ['--host localhost --insecure', /leave out --dev and --insecure/],
    ['--host localhost --data-dir .', /data directory/],
    ['--host localhost --keyring missing/keyring.yaml', /missing/],
    ['--host localhost --push-ca-file none.pem', /none\.pem/],
    ['--host localhost --push-networks 10.0.0.0/33', /such as 10\.0\.0\.0\/8/],
    ['--host localhost --push-networks 169.254.0.0/16', /link-local/],
  ]) {
    await refuses(flags, complaint);
  }
  assert.deepEqual(readdirSync(scope.folder), []);

  writeFileSync(broker.pathOf('keyring.yaml'), 'precious');
  await refuses('--host localhost', /keyring\.yaml" exists, and init overwrites nothing/);
  assert.deepEqual(readdirSync(scope.folder), ['keyring.yaml']);
  assert.equal(broker.read('keyring.yaml'), 'precious');
});

securedTest('the commands that init prints work as they stand', async ({ broker }) => {
  const lines = broker.instructions
    .replaceAll('127.0.0.1:8085', broker.address)
    .match(/^ {2}(tidings|curl) .*$/gm);
  const unset = { TIDINGS_ENDPOINT: '', TIDINGS_PROJECT: '', TIDINGS_CA_FILE: '', no_proxy: '*' };
  const script = ['set -e', ...lines.slice(0, -1), 'tidings topics create orders', lines.at(-1)];
  const { code, stdout, stderr } = await broker.cliWith(unset).shell(script.join('\n'));
  assert.equal(code, 0, stderr);
  assert.match(stdout, /"name": "projects\/default\/topics\/orders"/);
});

scopedTest(
  "init takes an operator's own certificate, and paths with odd characters",
  async (scope) => {
    const authority = certify(scope.folder, 'company');
    certify(scope.folder, 'own', { issuer: authority, alternativeName: 'IP:127.0.0.1' });
    const own = ['--tls-cert', 'own.pem', '--tls-key', 'own.key'];
    assert.match(
      await refusal(scope, ['init', '--host', 'b.example', ...own]),
      /is not for b\.example/,
    );

    const broker = new SecuredBroker(scope);
    broker.caFile = authority.file;
    mkdirSync(broker.pathOf('a: #é'));
    await broker.init(...own, '--keyring', 'a: #é/keys');
    await (await broker.start()).cli.ok('topics create orders');
    assert.ok(!readdirSync(scope.folder).includes('ca.pem'));
    assert.match(await refusal(scope, ['renew', '--config', 'tidings.yaml']), /ca\.pem/);
  },
);

securedTest(
  'renew replaces the certificate of a running broker',
  async ({ broker, cli, scope }) => {
    const isServed = async () => {
      const socket = await connectTls(scope, broker.address, { ca: broker.read('ca.pem') });
      return socket.getPeerX509Certificate().toString() === broker.read('server.pem');
    };
    const [hosts, key] = [hostsOf(broker), broker.read('server.key')];
    await runTidingsd(scope, 'renew');
    assert.equal(hostsOf(broker), hosts);
    assert.notEqual(broker.read('server.key'), key);
    assert.equal(modeOf(broker.pathOf('server.key')), '600');

    await runTidingsd(scope, 'renew', '--config', 'tidings.yaml', '--host', 'new.example');
    assert.equal(hostsOf(broker), `DNS:new.example, ${LOOPBACK}`);
    await until('the new certificate', isServed);
    await cli.ok('topics list');

    certify(scope.folder, 'server');
    assert.match(await refusal(scope, ['renew']), /renew it where it came from/);
  },
);

// The port is taken, so the daemon can never be exposed, and "in use" shows that it tried to bind.
scopedTest('with TLS and a login, an address beyond loopback is allowed', async (scope) => {
  await new SecuredBroker(scope).init();
  const { port } = scope.own(await listenOnFreePort());
  const listen = ['--listen', `0.0.0.0:${port}`];
  assert.match(await refusal(scope, ['--config', 'tidings.yaml', ...listen]), /in use/);
  const plain = ['--admin-key', 'admin.pub', '--data-dir', 'other', ...listen];
  assert.match(await refusal(scope, plain), /without TLS others/);
});

securedTest('with a login, push to plain HTTP or a private address is refused', async ({ cli }) => {
  await cli.ok('topics create orders');
  await cli.ok('subscriptions create billing --topic orders');
  for (const [url, complaint] of [
    ['http://127.0.0.1:9/push', /not an https:\/\/ URL/],
    ['https://127.0.0.1:9/push', /private or loopback address.*--push-networks/],
    ['https://localhost:9/push', /private or loopback address/],
  ]) {
    await cli.fails(`subscriptions create new --topic orders --push-endpoint ${url}`, 2, complaint);
    await cli.fails(`subscriptions update billing --push-endpoint ${url}`, 2, complaint);
  }
});

scopedTest('push goes where the operator allows, for as long as that lasts', async (scope) => {
  const authority = makeAuthority(scope.folder);
  const endpoint = await startEndpoint(scope, acknowledge, authority.issue());
  const broker = new SecuredBroker(scope);
  await broker.init('--push-networks', '127.0.0.0/8, ::1', '--push-ca-file', authority.file);
  await broker.start();
  await broker.cli.ok('topics create orders');
  await broker.cli.ok(
    `subscriptions create billing --topic orders --push-endpoint ${endpoint.url}`,
  );
  await broker.cli.ok('publish orders tea');
  assert.equal((await endpoint.receive(1))[0].text, 'tea');

  await broker.daemon.stop();
  await broker.start('--push-networks', '127.0.0.2');
  await broker.cli.ok('publish orders cake');
  await until('the refusal', () => /private or loopback address/.test(broker.daemon.stderr));
  assert.equal(endpoint.connections, 1);
  await broker.cli.ok('subscriptions update billing --ack-deadline 20');
});
