// A login holds across the brokers of a cluster.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';

import { Cluster, sharedClusterTests } from './support/cluster.js';
import { expectTexts } from './support/features.js';
import { emailOf, LoginBroker } from './support/login.js';
import { Postgres } from './support/postgres.js';
import { scopedTest } from './support/scope.js';
import { assertStatus } from './support/statuses.js';

const clusterTest = sharedClusterTests({ BrokerType: LoginBroker });

// Its `callers` are one account at the owner and at the two others, in that order.
async function addQueueWithSubscriber(cluster, id) {
  const queue = await cluster.brokers[0].admin.addQueue(id);
  const owner = await cluster.ownerOf(queue.topic);
  const brokers = [owner, ...(await cluster.othersThanOwnerOf(queue.topic))];
  const { token, credential } = await brokers[1].addAccount(id, {
    [queue.subscription]: 'subscriber',
  });
  const callers = brokers.map((broker) => broker.callerWith(token));
  return { ...queue, brokers, callers, token, credential };
}

clusterTest("a forwarded call has its caller's rights, and no more", async ({ cluster }) => {
  const { topic, subscription, brokers, callers } = await addQueueWithSubscriber(cluster, 'ann');
  for (const [index, broker] of brokers.entries()) {
    await assertStatus('PERMISSION_DENIED', () => callers[index].publish(topic, ['denied']));
    await assertStatus('UNAUTHENTICATED', () => broker.api.publish(topic, ['anonymous']));
    await broker.admin.publish(topic, ['tea']);
    await expectTexts(callers[index], subscription, ['tea']);
  }
});

for (const [id, what, status, revoke] of [
  ['bob', 'token', 'UNAUTHENTICATED', (broker, it) => broker.revoke('bob', it.credential)],
  ['cat', 'role', 'PERMISSION_DENIED', (broker, it) => broker.clearGrants(it.subscription)],
]) {
  clusterTest(`a ${what} revoked through one broker ends streams on all`, async ({ cluster }) => {
    const queue = await addQueueWithSubscriber(cluster, id);
    const { topic, subscription, brokers, callers } = queue;
    const streams = callers.map((caller) => caller.stream(subscription));
    await Promise.all(streams.map((stream) => stream.ping()));

    await revoke(brokers[2], queue);
    await brokers[0].admin.publish(topic, ['after']);
    for (const caller of callers) await assertStatus(status, () => caller.pullNow(subscription));
    for (const stream of streams) {
      await assertStatus(status, () => stream.ended());
      assert.deepEqual(stream.received, []);
    }
  });
}

clusterTest("a forwarded call is audited once, with the client's address", async ({ cluster }) => {
  const { subscription, brokers, token, credential } = await addQueueWithSubscriber(cluster, 'dan');
  const before = brokers[0].auditLines.length;
  const localAddress = '127.0.0.2'; // Brokers call each other from 127.0.0.1.
  const request = http.get(`http://${brokers[1].address}/v1/${subscription}:peek`, {
    localAddress,
    agent: false,
    headers: { authorization: `Bearer ${token}` },
  });
  const [response] = await once(request, 'response');
  assert.equal(response.resume().statusCode, 200);
  assert.deepEqual(
    brokers[0].auditLines
      .slice(before)
      .map((it) => [it.account, it.credential, it.resource, it.peer]),
    [[emailOf('dan'), credential, subscription, localAddress]],
  );
});

scopedTest('a broker without a login stops when one with a login joins', async (scope) => {
  const postgres = scope.ownLast(await Postgres.create());
  const cluster = await Cluster.start(scope, { postgres, size: 1 });
  const [open] = cluster.brokers;
  const { topic } = await open.api.addQueue();

  const secured = await cluster.add({ BrokerType: LoginBroker });
  assert.equal(await open.daemon.ended(), 0);
  assert.match(open.daemon.stderr, /A broker with a login has joined/);
  await secured.admin.publish(topic, ['tea']);
});
