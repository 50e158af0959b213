// Every method and every HTTP route, for every role and for every kind of bad login.
import assert from 'node:assert/strict';

import grpc from '@grpc/grpc-js';

import {
  ANYONE,
  LEVELS,
  PUBLIC_ROUTES,
  ROLES,
  SIGNED_IN,
  addFixtures,
  expectedCalls,
  resourcesOf,
} from './support/access-expectations.js';
import { reflectionService } from './support/grpc-services.js';
import {
  ADMIN_KEY,
  ALL_METHODS,
  METHODS,
  accountName,
  loginTest,
  nowSeconds,
  signedToken,
} from './support/login.js';
import { until } from './support/waiting.js';

// Each makes a call, and returns the name of its status, or nothing if it has no such form.
const TRANSPORTS = {
  async grpc(caller, { method, request }) {
    const descriptor = METHODS[method];
    if (!descriptor.responseStream) {
      return caller.call(descriptor, request).then(
        () => 'OK',
        ({ code }) => grpc.status[code],
      );
    }
    const stream = caller.open(descriptor, request);
    if (descriptor.requestStream) return (await stream.closeAndWait()).code;
    await until('an answer', () => stream.status ?? stream.responses[0]);
    return grpc.status[stream.status?.code ?? 0];
  },

  async rest(caller, { route, request, body = request }) {
    if (!route) return undefined;
    const mask = body.updateMask && { updateMask: body.updateMask.paths.join() };
    const sent = ['GET', 'DELETE'].includes(route.verb) ? undefined : { ...body, ...mask };
    const { status, json } = await caller.http(route.verb, route.url, sent);
    return status === 200 ? 'OK' : json.error.status;
  },
};

// Returns a line for each call whose status is not the one that `expect` gives.
async function walk(transport, caller, fixtures, expect) {
  const surprises = [];
  for (const call of expectedCalls(fixtures)) {
    const status = await TRANSPORTS[transport](caller, call);
    const expected = expect(call.who);
    if (status !== undefined && status !== expected)
      surprises.push(`${transport} ${call.method} ${call.route?.url}: ${status}, not ${expected}`);
  }
  return surprises;
}

// As the broker lists its routes.
const shapeOf = ({ verb, url }) =>
  `${verb} ${url
    .replace(/\?.*/, '')
    .replace(/^(\/v1\/(?:projects|accounts)\/)[^/:]+/, '$1*')
    .replace(/^(\/v1\/projects\/\*\/\w+\/)[^/:]+/, '$1*')}`;

const sortedSet = (values) => [...new Set(values)].sort();

loginTest(
  'the expectations cover every method and every HTTP route',
  async ({ broker, admin }) => {
    const calls = expectedCalls(await addFixtures(admin, 'shop'));
    assert.deepEqual(
      sortedSet(calls.map(({ method }) => method)),
      ALL_METHODS.map(({ name }) => name).sort(),
    );
    const listing = admin.open(METHODS.ServerReflectionInfo, { listServices: '*' });
    assert.deepEqual(
      (await listing.response(0)).listServicesResponse.service.map(({ name }) => name).sort(),
      sortedSet(ALL_METHODS.map(({ parent }) => parent.fullName.slice(1))),
    );
    const routes = calls.filter(({ route }) => route).map(({ route }) => shapeOf(route));
    assert.deepEqual(
      sortedSet([...routes, ...Object.keys(PUBLIC_ROUTES)]),
      [...broker.daemon.processes[0].stderr.matchAll(/HTTP route (.*)/g)]
        .map((match) => match[1])
        .filter((route) => !route.startsWith('GET /console/')) // The fixed files that `/` loads.
        .sort(),
    );
  },
  { flags: ['--log-level', 'debug'] },
);

function placesFor(role, level, fixtures) {
  if (level === 'broker') return ['broker'];
  if (role === 'roles/iam.serviceAccountUser') return [fixtures.account];
  if (level === 'project') return [fixtures.project];
  const isSubscription = (name) => name.includes('/subscriptions/');
  return resourcesOf(fixtures).filter((name) =>
    role === 'roles/monitoring.viewer'
      ? isSubscription(name)
      : role !== 'roles/pubsub.publisher' || !isSubscription(name),
  );
}

const needsNoRole = (who) => who === ANYONE || who === SIGNED_IN;

for (const level of LEVELS) {
  loginTest(`each role on the ${level} allows its calls, and no others`, async (given) => {
    const { broker, admin } = given;
    for (const [index, role] of ROLES.entries()) {
      for (const transport of Object.keys(TRANSPORTS)) {
        const id = `${transport}-${index}`;
        const fixtures = await addFixtures(admin, id);
        const caller = await broker.addAccount(id);
        for (const place of placesFor(role, level, fixtures)) await broker.grant(id, role, place);
        const allows = (who) =>
          needsNoRole(who) ||
          (who.roles.includes(role) && LEVELS.indexOf(level) >= LEVELS.indexOf(who.level));
        const expect = (who) => (allows(who) ? (who.allowed ?? 'OK') : 'PERMISSION_DENIED');
        assert.deepEqual(await walk(transport, caller, fixtures, expect), [], role);
      }
    }
  });
}

loginTest("the owner of one project may do nothing in another's", async ({ broker, admin }) => {
  const fixtures = await addFixtures(admin, 'shop');
  const owner = 'roles/owner';
  const caller = await broker.addAccount('ann', { 'projects/sho': owner, 'projects/shop2': owner });
  const expect = (who) => (needsNoRole(who) ? 'OK' : 'PERMISSION_DENIED');
  for (const transport of Object.keys(TRANSPORTS))
    assert.deepEqual(await walk(transport, caller, fixtures, expect), []);
});

loginTest('without a good token, only health and the documents answer', async (given) => {
  const { broker, admin } = given;
  const fixtures = await addFixtures(admin, 'shop');
  const owner = { broker: 'roles/owner' };
  const revoked = await broker.addAccount('ann', owner);
  const expiring = await broker.newCallerOf('ann', { lifetime: { seconds: 1 } });
  const deleted = await broker.addAccount('bob', owner);
  const [key, revokedKey] = [await broker.issueKey('ann'), await broker.issueKey('ann')];
  const ofRevokedKey = broker.callerWith(await signedToken(revokedKey));
  // The broker has seen these work, and must not go by that.
  for (const caller of [revoked, deleted, ofRevokedKey]) await caller.rpc.ListAccounts({});
  await broker.revoke('ann', revoked.credential);
  await broker.revoke('ann', revokedKey.private_key_id);
  await admin.rpc.DeleteAccount({ name: accountName('bob') });
  await until('the token to expire', () =>
    expiring.rpc.ListAccounts({}).then(() => false, Boolean),
  );

  const signing = async (...how) => broker.callerWith(await signedToken(...how));
  const callers = {
    'no login': broker.callerWith(undefined),
    "one of Google's": broker.callerWith('ya29.a0AfH6SMB'),
    'an expired static token': expiring,
    'an expired signed token': await signing(key, { iat: 0, exp: nowSeconds() - 301 }),
    'a revoked token': revoked,
    'a revoked key': ofRevokedKey,
    'a deleted account': deleted,
    'the wrong signature': await signing({ ...key, private_key: ADMIN_KEY.private_key }),
    "the wrong signature, as the admin's": await signing({
      ...ADMIN_KEY,
      private_key: key.private_key,
    }),
    'the wrong audience': await signing(key, { aud: 'https://storage.googleapis.com/' }),
  };
  const expect = (who) => (who === ANYONE ? 'OK' : 'UNAUTHENTICATED');
  for (const [what, caller] of Object.entries(callers)) {
    for (const transport of Object.keys(TRANSPORTS))
      assert.deepEqual(await walk(transport, caller, fixtures, expect), [], what);
    const older = caller.open(reflectionService('v1alpha').methods.ServerReflectionInfo, {});
    assert.equal((await older.closeAndWait()).code, 'UNAUTHENTICATED');
    for (const [route, status] of Object.entries(PUBLIC_ROUTES))
      assert.equal((await caller.http(...route.split(' '))).status, status, route);
  }
  await (await signing(key)).rpc.ListAccounts({});
});
