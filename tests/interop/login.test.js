// Signing in: keys, tokens, the token endpoint, and what becomes of open calls.
import assert from 'node:assert/strict';
import { createHmac, createPrivateKey } from 'node:crypto';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';

import { PubSub, v1 } from '@google-cloud/pubsub';
import { SignJWT } from 'jose';

import { PROJECT } from './support/api.js';
import { expectTexts } from './support/features.js';
import {
  ADMIN_KEY,
  ADMIN_PUBLIC_KEY,
  METHODS,
  PUBSUB_SCOPE,
  accountName,
  emailOf,
  loginTest,
  nowSeconds,
  signedToken,
} from './support/login.js';
import { range, toMessage } from './support/messages.js';
import './support/official-client.js'; // It keeps Google's client from looking for a metadata server.
import { connectRaw, head } from './support/raw-http.js';
import { refusal } from './support/refusal.js';
import { scopedTest } from './support/scope.js';
import { runTidingsd } from './support/secured.js';
import { CLUSTERED } from './support/settings.js';
import { assertStatus, assertStatusForEach } from './support/statuses.js';
import { isStored, storedOf } from './support/stored.js';
import { until } from './support/waiting.js';

const SHOP = `projects/${PROJECT}`;
const JWT_BEARER = 'urn:ietf:params:oauth:grant-type:jwt-bearer';

const listWith = async (broker, token) =>
  broker.callerWith(await token).rpc.ListTopics({ project: SHOP });

loginTest('a signed token needs the right header and claims', async ({ broker }) => {
  await broker.addAccount('ann', { [SHOP]: 'viewer' });
  await broker.addAccount('bob', { [SHOP]: 'viewer' });
  const key = await broker.issueKey('ann');
  const now = nowSeconds();
  const scoped = (scope) => ({ aud: undefined, scope });
  const listClaiming = (claims) => listWith(broker, signedToken(key, claims));
  await assertStatusForEach('OK', listClaiming, {
    "Google's audience": {},
    "the broker's own": { aud: `https://${broker.address}/google.pubsub.v1.Publisher` },
    'one of several': { aud: ['https://other.invalid/', 'https://localhost/'] },
    'a scope': scoped(`openid ${PUBSUB_SCOPE}`),
    'the widest scope': scoped('https://www.googleapis.com/auth/cloud-platform'),
    'a slow clock': { iat: now - 3850, exp: now - 250 },
    'a fast clock': { iat: now + 250, exp: now + 3850 },
  });
  await assertStatusForEach('UNAUTHENTICATED', listClaiming, {
    'no expiry': { exp: undefined },
    'an expiry in words': { exp: String(now + 60) },
    'a life of two hours': { exp: now + 7200 },
    'from the future': { iat: now + 400 },
    'not yet': { nbf: now + 400 },
    'neither audience nor scope': { aud: undefined },
    'another scope': scoped(`${PUBSUB_SCOPE}.readonly`),
    'a scope, for another audience': { aud: 'https://other.invalid/', scope: PUBSUB_SCOPE },
    'an audience that only starts right': { aud: 'https://pubsub.googleapis.com.other.invalid/' },
    'another subject': { sub: emailOf('bob') },
    'no subject': { sub: undefined },
    "another's name": { iss: emailOf('bob'), sub: emailOf('bob') },
    "the admin's name": { iss: emailOf('admin'), sub: emailOf('admin') },
  });

  const claims = (await signedToken(ADMIN_KEY)).split('.')[1];
  const unsigned = (alg) =>
    `${Buffer.from(JSON.stringify({ alg, kid: ADMIN_KEY.private_key_id })).toString('base64url')}.${claims}`;
  const mac = createHmac('sha256', ADMIN_PUBLIC_KEY).update(unsigned('HS256')).digest('base64url');
  await assertStatusForEach('UNAUTHENTICATED', (token) => listWith(broker, token), {
    'no key id': signedToken(key, {}, { kid: undefined }),
    'another algorithm': signedToken(key, {}, { alg: 'PS256' }),
    'no algorithm': `${unsigned('none')}.`,
    'no signature': `${unsigned('RS256')}.`,
    'the public key as a shared secret': `${unsigned('HS256')}.${mac}`,
    'too long': signedToken(key, { padding: 'x'.repeat(4096) }),
  });
});

loginTest("Google's client signs in with a key file, in REST mode", async ({ broker, scope }) => {
  await broker.addAccount('ann', { [SHOP]: 'editor' });
  const credentials = await broker.issueKey('ann', { projectId: PROJECT });
  const [apiEndpoint, port] = broker.address.split(':');
  const endpoint = { fallback: true, protocol: 'http', apiEndpoint, port: Number(port) };
  // With scopes, as the high-level client has them, it sends those, and else its endpoint as aud.
  for (const [index, scopes] of [
    undefined,
    new PubSub({ projectId: PROJECT, credentials }).options.scopes,
  ].entries()) {
    const options = { projectId: PROJECT, credentials, scopes, ...endpoint };
    const client = scope.own(new v1.PublisherClient(options));
    const [{ name }] = await client.createTopic({ name: `${SHOP}/topics/orders-${index}` });
    assert.equal(broker.auditLines.at(-1).resource, name);
    assert.equal(broker.auditLines.at(-1).account, emailOf('ann'));
  }
});

loginTest("the key file's token_uri trades an assertion for a token", async ({ broker }) => {
  await broker.addAccount('ann', { [SHOP]: 'viewer' });
  const key = await broker.issueKey('ann');
  assert.equal(key.token_uri, `http://${broker.address}/token`);
  const assertionWith = (claims) =>
    new SignJWT({ iss: key.client_email, scope: PUBSUB_SCOPE, exp: nowSeconds() + 3600, ...claims })
      .setProtectedHeader({ alg: 'RS256', kid: key.private_key_id })
      .sign(createPrivateKey(key.private_key));
  const trade = async (claims, type = JWT_BEARER) => {
    const form = new URLSearchParams({ grant_type: type, assertion: await assertionWith(claims) });
    return (await broker.callerWith(undefined).http('POST', '/token', String(form))).json;
  };

  const granted = await trade({ aud: key.token_uri });
  assert.equal(granted.token_type, 'Bearer');
  assert.ok(granted.expires_in > 3500 && granted.expires_in <= 3600, String(granted.expires_in));
  await listWith(broker, granted.access_token);
  await listWith(
    broker,
    (await trade({ aud: 'https://oauth2.googleapis.com/token' })).access_token,
  );
  for (const claims of [{}, { aud: 'https://other.invalid/' }, { aud: key.token_uri, sub: 'bob' }])
    assert.equal((await trade(claims)).error, 'invalid_grant');
  assert.equal((await trade({ aud: key.token_uri }, 'password')).error, 'unsupported_grant_type');

  await broker.revoke('ann', key.private_key_id);
  await assertStatus('UNAUTHENTICATED', () => listWith(broker, granted.access_token));
  assert.equal((await trade({ aud: key.token_uri })).error, 'invalid_grant');
});

// Opens a call of each kind that lasts, and waits until all are at work.
async function openLastingCalls(caller, { topic, subscription }) {
  const pulling = caller.stream(subscription);
  await pulling.ping();
  const first = { topic, producerId: Buffer.from(caller.token.slice(-9)), sequence: 1 };
  const producing = caller.open(METHODS.StreamingPublish, first);
  await producing.response(0);
  const pull = caller.pull(subscription);
  pull.catch(() => {}); // The test looks later.
  await caller.pullNow(subscription); // On the same connection, so the other is waiting by now.
  return {
    StreamingPull: () => pulling.ended(),
    StreamingPublish: () => producing.ended(),
    Pull: () => pull,
  };
}

const REVOCATIONS = {
  grant: ['PERMISSION_DENIED', (broker) => broker.clearGrants(SHOP)],
  token: ['UNAUTHENTICATED', (broker, caller) => broker.revoke('ann', caller.credential)],
  key: ['UNAUTHENTICATED', (broker, caller) => broker.revoke('ann', caller.credential)],
  account: [
    'UNAUTHENTICATED',
    ({ admin }) => admin.rpc.DeleteAccount({ name: accountName('ann') }),
  ],
};

for (const [what, [status, revoke]] of Object.entries(REVOCATIONS)) {
  loginTest(`revoking the ${what} ends streams and waiting pulls`, async ({ broker, admin }) => {
    const queue = await admin.addQueue();
    let ann = await broker.addAccount('ann', { [SHOP]: 'editor' });
    if (what === 'key') {
      const key = await broker.issueKey('ann');
      ann = Object.assign(broker.callerWith(await signedToken(key)), {
        credential: key.private_key_id,
      });
    }
    const bob = await broker.addAccount('bob', { [queue.subscription]: 'subscriber' });
    const calls = await openLastingCalls(ann, queue);
    const bystander = bob.stream(queue.subscription);
    await bystander.ping();

    await revoke(broker, ann);
    await admin.publish(queue.topic, ['after']);
    for (const call of Object.values(calls)) await assertStatus(status, call);
    await bystander.receive(1);
  });
}

loginTest('a token that expires ends its calls so that clients call again', async (given) => {
  const { broker, admin } = given;
  const queue = await admin.addQueue();
  await broker.addAccount('ann', { [SHOP]: 'editor' });
  const key = await broker.issueKey('ann');
  const ann = broker.callerWith(await signedToken(key, { exp: nowSeconds() - 300 + 4 }));
  for (const call of Object.values(await openLastingCalls(ann, queue)))
    await assert.rejects(call, { code: 14, details: /token has expired/ });
  await assertStatus('UNAUTHENTICATED', () => ann.pullNow(queue.subscription));
});

loginTest('a caller is refused before its body is read, and again after', async (given) => {
  const { broker, admin } = given;
  const { topic, subscription } = await admin.addQueue();
  const start = (...headers) =>
    connectRaw(broker).send(head('POST', '/topics/orders:publish', ...headers));
  const refused = await start('Content-Length: 9000000').response();
  assert.equal(refused.status, 401);
  assert.match(refused.head, /WWW-Authenticate: Bearer/);
  const silent = broker.callerWith(undefined).open(METHODS.StreamingPublish, Buffer.alloc(0));
  await assertStatus('UNAUTHENTICATED', () => silent.ended());

  const ann = await broker.addAccount('ann', { [topic]: 'publisher' });
  const body = '{"messages": [{"data": "dGVh"}]}';
  const slow = start(
    `Authorization: bearer ${ann.token}`,
    `Content-Length: ${body.length}`,
    'Expect: 100-continue',
  );
  assert.equal((await slow.response()).status, 100);
  await broker.revoke('ann', ann.credential);
  assert.equal((await slow.send(body).response()).status, 401);
  await expectTexts(admin, subscription, []);
});

loginTest(
  'accounts and grants survive kill -9, and no secret is stored',
  async ({ broker, admin }) => {
    const { topic } = await admin.addQueue();
    const ann = await broker.addAccount('ann', { [SHOP]: 'publisher', broker: 'viewer' });
    const revoked = await broker.newCallerOf('ann');
    const key = await broker.issueKey('ann');
    await broker.revoke('ann', revoked.credential);
    const { p: prime, n: modulus } = createPrivateKey(key.private_key).export({ format: 'jwk' });
    assert.ok(await isStored(broker, Buffer.from(modulus, 'base64url')));
    const secrets = [
      ann.token,
      Buffer.from(ann.token.slice(-32), 'base64url'),
      Buffer.from(prime, 'base64url'),
      key.private_key.slice(500, 530),
    ];
    assert.deepEqual(await storedOf(broker, secrets), []);

    await broker.crashAndRestart();
    await broker.callerWith(ann.token).rpc.Publish({ topic, messages: [toMessage('tea')] });
    await listWith(broker, signedToken(key));
    await assertStatus('UNAUTHENTICATED', () => listWith(broker, revoked.token));
    await broker.daemon.stop();
    if (!CLUSTERED) await runTidingsd(broker.scope, 'check', '--data-dir', broker.dataDir);
  },
  { dev: false },
);

loginTest('bad requests about accounts are refused, and lists have pages', async (given) => {
  const { broker, admin } = given;
  await assertStatusForEach('INVALID_ARGUMENT', admin.rpc.CreateAccount, {
    'no address': { name: 'accounts/ann' },
    'upper case': { name: accountName('Ann') },
    "the admin key's": { name: accountName('admin') },
    'a long description': { name: accountName('ann'), description: 'x'.repeat(257) },
  });
  for (const id of ['ann', 'bob', 'cy']) await broker.addAccount(id);
  const account = accountName('ann');
  await assertStatus('ALREADY_EXISTS', () => admin.rpc.CreateAccount({ name: account }));
  await assertStatus('INVALID_ARGUMENT', () =>
    admin.rpc.IssueKey({ account, brokerUrl: 'broker' }),
  );
  await assertStatus('INVALID_ARGUMENT', () => admin.rpc.IssueToken({ account, lifetime: {} }));
  await assertStatus('NOT_FOUND', () => broker.revoke('ann', 'unknown'));
  await Promise.all(range(19).map(() => admin.rpc.IssueToken({ account })));
  await assertStatus('RESOURCE_EXHAUSTED', () => admin.rpc.IssueToken({ account }));

  const first = await admin.rpc.ListAccounts({ pageSize: 2 });
  const last = await admin.rpc.ListAccounts({ pageSize: 2, pageToken: first.nextPageToken });
  assert.deepEqual(
    [...first.accounts, ...last.accounts].map(({ name }) => name),
    ['ann', 'bob', 'cy'].map(accountName),
  );
  assert.equal(last.nextPageToken, '');
});

loginTest('a new admin key takes the place of a lost one', async ({ broker, scope }) => {
  await broker.daemon.stop();
  const url = `http://${broker.address}`;
  await runTidingsd(
    scope,
    'admin-key',
    '--admin-key',
    'admin.pub',
    '--output',
    'new.json',
    '--url',
    url,
  );
  const file = path.join(scope.folder, 'new.json');
  assert.equal(statSync(file).mode & 0o777, 0o600);
  const daemon = scope.spawnDaemon([
    '--dev',
    '--listen',
    broker.address,
    '--admin-key',
    'admin.pub',
  ]);
  await daemon.address();
  await listWith(broker, signedToken(JSON.parse(readFileSync(file, 'utf8'))));
  await assertStatus('UNAUTHENTICATED', () => listWith(broker, signedToken(ADMIN_KEY)));
  await until('the audit line', () => /^\{.*"UNAUTHENTICATED".*\}$/m.test(daemon.stderr));
});

scopedTest('a broker whose login cannot work does not start', async (scope) => {
  const files = { 'good.pub': ADMIN_PUBLIC_KEY, 'private.pem': ADMIN_KEY.private_key, empty: '' };
  for (const [name, text] of Object.entries(files))
    writeFileSync(path.join(scope.folder, name), text);
  const refusalOf = (...flags) => refusal(scope, ['--dev', '--listen', '127.0.0.1:0', ...flags]);
  assert.match(await refusalOf('--admin-key', 'missing.pub'), /missing\.pub/);
  assert.match(await refusalOf('--admin-key', 'empty'), /BEGIN PUBLIC KEY/);
  assert.match(await refusalOf('--admin-key', 'private.pem'), /holds a private key/);
  assert.match(await refusalOf('--audit-log', 'audit.log'), /set admin-key/);
  assert.match(await refusalOf('--admin-key', 'good.pub', '--audit-log', '.'), /regular file/);
});

async function assertNeedsLogin({ scope, address }, folder) {
  assert.match(
    await refusal(scope, ['--data-dir', folder, '--listen', address]),
    /served with a login.*--config.*--insecure/,
  );
}

loginTest(
  'data that has had a login is served without one only on purpose',
  async ({ broker }) => {
    await broker.daemon.kill();
    await assertNeedsLogin(broker, broker.dataDir);

    await broker.start(['--admin-key', '', '--audit-log', '', '--insecure']);
    await broker.callerWith(undefined).addTopic('orders');
    await broker.daemon.stop();
    assert.match(broker.daemon.stderr, /with no login/);
    await assertNeedsLogin(broker, broker.dataDir);
  },
  { dev: false },
);

loginTest(
  'a repaired directory has had a login too',
  async ({ broker, scope }) => {
    await broker.daemon.kill();
    await runTidingsd(scope, 'repair', '--data-dir', broker.dataDir, '--into', 'repaired');
    await assertNeedsLogin(broker, 'repaired');
  },
  { dev: false },
);

loginTest('expired tokens leave room for new ones', async ({ broker, admin }) => {
  const lasting = await broker.addAccount('ann');
  const account = accountName('ann');
  await Promise.all(range(18).map(() => admin.rpc.IssueToken({ account })));
  const brief = await broker.newCallerOf('ann', { lifetime: { seconds: 1 } });
  const fresh = await until('room', () => broker.newCallerOf('ann').catch(() => false));
  const ids = (await admin.rpc.GetAccount({ name: account })).credentials.map(({ id }) => id);
  assert.deepEqual(
    [lasting, brief, fresh].map(({ credential }) => ids.includes(credential)),
    [true, false, true],
  );
});
