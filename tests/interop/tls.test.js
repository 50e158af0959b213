// TLS on the one port, with an operator's own certificates and no login.
import assert from 'node:assert/strict';
import { createPrivateKey, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';

import grpc from '@grpc/grpc-js';

import { Api } from './support/api.js';
import { certify } from './support/certificates.js';
import { head, post, RawConnection } from './support/raw-http.js';
import { refusal } from './support/refusal.js';
import { assertError, publishBody, Rest } from './support/rest.js';
import { scopedTest } from './support/scope.js';
import { connectTls } from './support/secured.js';
import { connectTo, listenOnFreePort } from './support/sockets.js';
import { until } from './support/waiting.js';

const FILES = ['--tls-cert', 'tls.crt', '--tls-key', 'tls.key'];

// A root, an intermediate authority, and a daemon that serves what they issue.
class Site {
  constructor(scope) {
    this.scope = scope;
    this.root = certify(scope.folder, 'root');
    this.middle = certify(scope.folder, 'middle', { issuer: this.root });
  }

  issue(name, type = 'ec') {
    const options = { issuer: this.middle, alternativeName: 'IP:127.0.0.1,DNS:localhost', type };
    const { cert, key } = certify(this.scope.folder, name, options);
    return { cert: cert + this.middle.cert, key };
  }

  install({ cert, key }) {
    if (cert !== undefined) writeFileSync(path.join(this.scope.folder, 'tls.crt'), cert);
    if (key !== undefined) writeFileSync(path.join(this.scope.folder, 'tls.key'), key);
  }

  async start(pair = this.issue('first'), flags = FILES) {
    this.install(pair);
    this.daemon = this.scope.spawnDaemon(['--dev', '--listen', '127.0.0.1:0', ...flags]);
    this.address = await this.daemon.address();
  }

  connect(options) {
    return connectTls(this.scope, this.address, { ca: this.root.cert, ...options });
  }

  async http(options) {
    return new RawConnection(await this.connect(options));
  }

  api() {
    const credentials = grpc.credentials.createSsl(Buffer.from(this.root.cert));
    const name = { 'grpc.ssl_target_name_override': 'localhost' };
    return this.scope.own(new Api(this.address, name, credentials));
  }

  async servedName() {
    return (await this.connect()).getPeerCertificate().subject.CN;
  }

  hangUp() {
    for (const { pid } of this.daemon.processes) process.kill(pid, 'SIGHUP');
  }

  logs(pattern) {
    return until(
      () => `${pattern} in:\n${this.daemon.stderr}`,
      () => this.daemon.processes.every(({ stderr }) => pattern.test(stderr)),
    );
  }
}

function tlsTest(name, body) {
  scopedTest(name, async (scope) => {
    const site = new Site(scope);
    await site.start();
    await body(site);
  });
}

for (const [type, maxVersion] of [
  ['ec', 'TLSv1.2'],
  ['ec', 'TLSv1.3'],
  ['rsa', 'TLSv1.2'],
  ['rsa', 'TLSv1.3'],
]) {
  scopedTest(`a chain with an ${type} key serves ${maxVersion}`, async (scope) => {
    const site = new Site(scope);
    await site.start(site.issue('first', type));
    const client = await site.http({ maxVersion });
    assert.equal(client.socket.getProtocol(), maxVersion);
    assert.equal((await client.send(head('GET', '/topics')).response()).status, 200);
  });
}

scopedTest('one file may hold both, as an editor on Windows saves it', async (scope) => {
  const site = new Site(scope);
  const { cert, key } = site.issue('both');
  const text = `\uFEFF${key}\n${cert}`.replaceAll('\n', '\r\n');
  await site.start({ cert: text }, ['--tls-cert', 'tls.crt', '--tls-key', 'tls.crt']);
  assert.equal(await site.servedName(), 'both');
});

tlsTest('old versions and weak ciphers are refused', async (site) => {
  const old = { minVersion: 'TLSv1', maxVersion: 'TLSv1.1', ciphers: 'DEFAULT:@SECLEVEL=0' };
  await assert.rejects(site.connect(old), /alert protocol version/);
  const cbc = { maxVersion: 'TLSv1.2', ciphers: 'ECDHE-ECDSA-AES128-SHA' };
  await assert.rejects(site.connect(cbc), /alert handshake failure/);
});

tlsTest('a client that offers HTTP/1.1 gets it, and a gRPC client gets HTTP/2', async (site) => {
  const chosen = async (...ALPNProtocols) => (await site.connect({ ALPNProtocols })).alpnProtocol;
  assert.equal(await chosen('h2', 'http/1.1'), 'http/1.1');
  assert.equal(await chosen('grpc-exp', 'h2'), 'h2');
  await assert.rejects(chosen('imap'), /no application protocol/);
});

tlsTest('messages of every size make the round trip over gRPC', async (site) => {
  const api = site.api();
  const { topic, subscription } = await api.addQueue();
  const sent = [1, 300, 16_383, 16_384, 16_385, 200_000, 9_000_000].map((n) => randomBytes(n));
  for (const data of sent) await api.rpc.Publish({ topic, messages: [{ data }] });
  const received = await api.pullAll(subscription, sent.length);
  assert.ok(Buffer.concat(received.map(({ message }) => message.data)).equals(Buffer.concat(sent)));
});

tlsTest('pipelined requests are answered to a client that reads late', async (site) => {
  await site.api().addQueue();
  const body = publishBody(randomBytes(7_000_000)); // More than the sockets hold.
  const client = await site.http();
  client.socket.pause();
  client.send(post('/topics/orders:publish', JSON.stringify(body)));
  client.send(post('/subscriptions/orders:pull', '{"maxMessages": 1}') + head('GET', '/topics'));
  await once(client.socket, 'drain');
  await site.api().addTopic('meanwhile');
  client.socket.resume();
  assert.equal((await client.response()).status, 200);
  const [{ message }] = (await client.response()).json.receivedMessages;
  assert.ok(message.data === body.messages[0].data);
  assert.equal((await client.response()).status, 200);
});

tlsTest('a client that has ended its side still gets its answer', async (site) => {
  await site.api().addQueue();
  const client = await site.http({ allowHalfOpen: true });
  client.socket.end(post('/subscriptions/orders:pull', '{"maxMessages": 1}'));
  assert.ok((await client.response()).status > 0);
  await client.ended();
});

tlsTest('a client without TLS is told so', async (site) => {
  const told = /takes only TLS/;
  await assertError(
    site.scope.own(new Rest(site)).send('GET', '/topics'),
    'FAILED_PRECONDITION',
    told,
  );
  const api = site.scope.own(new Api(site.address));
  const details = { code: grpc.status.FAILED_PRECONDITION, details: told };
  await assert.rejects(api.addTopic('orders'), details);
  await assert.rejects(api.stream('projects/shop/subscriptions/orders').ended(), details);
});

tlsTest('a broken or unfinished handshake harms no other client, and no stop', async (site) => {
  const raw = () => site.scope.own(new RawConnection(connectTo(site.address)));
  await raw().send('\x16\x03\x01\x00\x04tea!').ended();
  const silent = raw().send('\x16\x03');
  await site.api().addTopic('orders');
  await site.daemon.stop();
  await silent.ended();
});

tlsTest('web pages are kept out, but for those of the same origin', async (site) => {
  const statusWith = async (...headers) => {
    const request = ['GET /healthz HTTP/1.1', ...headers, '', ''].join('\r\n');
    return (await (await site.http()).send(request).response()).status;
  };
  assert.equal(await statusWith('Host: localhost', 'Origin: https://localhost'), 200);
  assert.equal(await statusWith('Host: localhost', 'Origin: http://localhost'), 403);
  assert.equal(await statusWith('Host: localhost', 'Origin: https://shop.example'), 403);
  assert.equal(await statusWith('Host: rebound.example'), 403);
});

tlsTest('new files are taken up, and open connections go on', async (site) => {
  const open = await site.http();
  site.install(site.issue('second', 'rsa'));
  await site.logs(/Loaded a new TLS certificate/);
  assert.equal(await site.servedName(), 'second');
  assert.equal((await open.send(head('GET', '/topics')).response()).status, 200);

  site.install(site.issue('third'));
  site.hangUp();
  await until('the third certificate', async () => (await site.servedName()) === 'third');
});

tlsTest('a bad or half-written pair is logged, and the old one is kept', async (site) => {
  const { cert, key } = site.issue('second');
  for (const [change, complaint] of [
    [() => site.install({ cert }), /is not that of the first certificate/],
    [() => site.install({ cert: cert.slice(0, -100), key }), /holds no whole, usable cert/],
    [() => rmSync(path.join(site.scope.folder, 'tls.key')), /cannot read "tls.key"/],
  ]) {
    change();
    site.hangUp();
    await site.logs(complaint);
    assert.equal(await site.servedName(), 'first');
  }
  site.install({ cert, key });
  await until('the second certificate', async () => (await site.servedName()) === 'second');
});

scopedTest('a pair that cannot serve keeps the daemon from starting', async (scope) => {
  const site = new Site(scope);
  const { cert, key } = site.issue('first');
  const locked = { type: 'pkcs8', format: 'pem', cipher: 'aes-256-cbc', passphrase: 'tea-time' };
  assert.match(await refusal(scope, FILES), /cannot read "tls.crt": No such file/);
  assert.match(await refusal(scope, FILES.slice(0, 2)), /both --tls-cert and --tls-key/);
  for (const [pair, complaint] of [
    [{ cert: key, key }, /"tls.crt" holds no whole/],
    [{ cert, key: cert }, /"tls.key" holds no private key/],
    [{ cert, key: createPrivateKey(key).export(locked) }, /without a password/],
    [{ cert: site.middle.cert + cert, key }, /the server's own goes first/],
    [{ cert, key: site.issue('other', 'rsa').key }, /is not that of the first certificate/],
  ]) {
    site.install(pair);
    assert.match(await refusal(scope, FILES), complaint);
  }
});

// The port is taken, so the daemon can never be exposed, and "in use" shows that it tried to bind.
scopedTest('TLS without a login does not open an address beyond loopback', async (scope) => {
  const site = new Site(scope);
  site.install(site.issue('first'));
  const { port } = scope.own(await listenOnFreePort());
  const flags = ['--dev', '--listen', `0.0.0.0:${port}`, ...FILES];
  assert.match(await refusal(scope, flags), /without a login .* tidingsd init/);
  assert.match(await refusal(scope, [...flags, '--insecure']), /in use/);
});
