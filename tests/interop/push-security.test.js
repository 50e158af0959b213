// Push over TLS, and the tokens that it carries.
import assert from 'node:assert/strict';

import { createRemoteJWKSet, decodeJwt, jwtVerify } from 'jose';

import { brokerTest } from './support/broker.js';
import { acknowledge, makeAuthority, pushingTo, startEndpoint } from './support/push-endpoint.js';
import { scopedTest } from './support/scope.js';
import { until } from './support/waiting.js';

const EMAIL = 'pusher@shop.iam.gserviceaccount.com';
const withToken = (audience) => ({ oidcToken: { serviceAccountEmail: EMAIL, audience } });
const tokenOf = ({ headers }) => /^Bearer (.+)$/.exec(headers.authorization)[1];

async function discover(broker) {
  return (await fetch(`http://${broker.address}/.well-known/openid-configuration`)).json();
}

// As an endpoint would that knows only the broker's URL.
async function verify(broker, push, audience) {
  const { issuer, jwks_uri: keys } = await discover(broker);
  assert.ok(broker.addresses.map((address) => `http://${address}`).includes(issuer), issuer);
  const expected = { issuer, audience, typ: 'JWT', algorithms: ['RS256'] };
  return (await jwtVerify(tokenOf(push), createRemoteJWKSet(new URL(keys)), expected)).payload;
}

async function restartWith(broker, flags, environment) {
  await broker.daemon.kill();
  await broker.start(flags, environment);
}

brokerTest(
  'an HTTPS endpoint verifies tokens, after a crash too',
  async ({ broker, api, scope }) => {
    const authority = makeAuthority(scope.folder);
    const endpoint = await startEndpoint(scope, acknowledge, authority.issue());
    const flags = ['--push-ca-file', authority.file];
    await restartWith(broker, flags);
    const { topic } = await api.addQueue('orders', pushingTo(endpoint, withToken()));
    await api.publish(topic, ['tea', 'cake']);
    const [first, second] = await endpoint.receive(2);

    const claims = await verify(broker, first, endpoint.url);
    assert.equal(claims.email, EMAIL);
    assert.equal(claims.email_verified, true);
    assert.match(claims.sub, /^\d{21}$/);
    assert.equal(claims.azp, claims.sub);
    assert.equal(claims.exp - claims.iat, 3600);
    assert.equal(tokenOf(second), tokenOf(first));

    await restartWith(broker, flags);
    await api.publish(topic, ['jam']);
    const later = await until('jam', () => endpoint.pushes.find(({ text }) => text === 'jam'));
    assert.equal((await verify(broker, later, endpoint.url)).sub, claims.sub);
    assert.deepEqual(await verify(broker, first, endpoint.url), claims);
  },
);

brokerTest('the issuer and the audience can be set', async ({ broker, api, scope }) => {
  const issuer = 'https://pubsub.shop.example';
  await restartWith(broker, ['--oidc-issuer', issuer]);
  const endpoint = await startEndpoint(scope);
  const { topic } = await api.addQueue('orders', pushingTo(endpoint, withToken('billing')));
  await api.publish(topic, ['tea']);

  const { iss, aud } = decodeJwt(tokenOf((await endpoint.receive(1))[0]));
  assert.deepEqual({ iss, aud }, { iss: issuer, aud: 'billing' });
  assert.equal((await discover(broker)).jwks_uri, `${issuer}/.well-known/jwks.json`);
});

for (const [fault, trusted, name] of [
  ['from an unknown authority', false, undefined],
  ['for another host', true, 'DNS:other.example'],
]) {
  brokerTest(`a certificate ${fault} is refused`, async ({ broker, api, scope }) => {
    const authority = makeAuthority(scope.folder);
    const endpoint = await startEndpoint(scope, acknowledge, authority.issue(name));
    if (trusted) await restartWith(broker, ['--push-ca-file', authority.file]);
    const url = `${endpoint.url.replace('//', '//user:secret@')}?key=secret`;
    const { topic } = await api.addQueue('orders', pushingTo({ url }));
    await api.publish(topic, ['secret']);

    await until('a warning', () => /certificate.*--push-ca-file/.test(broker.daemon.stderr));
    assert.deepEqual(endpoint.pushes, []);
    assert.doesNotMatch(broker.daemon.stderr, /secret/);
  });
}

brokerTest('a proxy in the environment is not used', async ({ broker, api, scope }) => {
  const proxy = await startEndpoint(scope);
  const endpoint = await startEndpoint(scope);
  await restartWith(broker, [], { http_proxy: new URL(proxy.url).origin, no_proxy: '' });
  const { topic } = await api.addQueue('orders', pushingTo(endpoint));
  await api.publish(topic, ['tea']);
  await endpoint.receive(1);
  assert.equal(proxy.connections, 0);
});

scopedTest('the daemon does not start without its file of authorities', async (scope) => {
  const daemon = scope.spawnDaemon([
    '--dev',
    '--listen',
    '127.0.0.1:0',
    '--push-ca-file',
    'no.pem',
  ]);
  assert.equal(await daemon.ended(), 1);
  assert.match(daemon.stderr, /no\.pem/);
});
