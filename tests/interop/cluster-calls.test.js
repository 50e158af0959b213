// Any broker of a cluster serves any call, whoever owns the topic.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import http2 from 'node:http2';

import { createLocalJWKSet, jwtVerify } from 'jose';

import { assertRefused, INVALID } from './support/ack-refusals.js';
import { subscriptionName, topicName } from './support/api.js';
import { certify } from './support/certificates.js';
import { Cli } from './support/cli.js';
import { sharedClusterTests } from './support/cluster.js';
import { parseService, PUBLISHER } from './support/descriptors.js';
import { ALL, operatorOf, streamRequests } from './support/extensions.js';
import {
  deadLettersTo,
  EXACTLY_ONCE,
  expectNothing,
  expectTexts,
  failAttempts,
  purge,
  updateSubscription,
  updateTopic,
} from './support/features.js';
import { numbered, range, textsOf, toMessage } from './support/messages.js';
import { officialClient } from './support/official-client.js';
import { pushingTo, startEndpoint } from './support/push-endpoint.js';
import { callOn, framed } from './support/raw-grpc.js';
import { assertError, base64, publishBody, Rest } from './support/rest.js';
import {
  addSchema,
  AVRO_ORDER,
  AVRO_ORDER_WITH_NOTE,
  JSON_ORDER,
  schemaName,
  schemaOf,
} from './support/schemas.js';
import { assertStatus } from './support/statuses.js';
import { until } from './support/waiting.js';

const clusterTest = sharedClusterTests();

const restsOf = ({ cluster, scope }) => cluster.brokers.map((it) => scope.own(new Rest(it)));

// Makes a queue, and gives it the two brokers that must forward its calls, as `one` and `other`.
async function addForwardedQueue(cluster, id, fields) {
  const queue = await cluster.brokers[0].api.addQueue(id, fields);
  await cluster.settled();
  const [one, other] = await cluster.othersThanOwnerOf(queue.topic);
  return { ...queue, one, other };
}

// Makes queues until `owners` brokers have one, and returns one of each.
async function addQueuesApart(cluster, id, owners) {
  const queues = new Map();
  for (let count = 0; queues.size < owners; count++) {
    const queue = await cluster.brokers[0].api.addQueue(`${id}${count}`);
    await cluster.settled();
    queues.set(await cluster.ownerOf(queue.topic), queue);
  }
  return [...queues.values()];
}

clusterTest('a change through one broker shows at once on the others', async ({ cluster }) => {
  const apis = cluster.brokers.map(({ api }) => api);
  const topic = topicName('changing');
  const onEach = (call) => Promise.all(apis.map(call));
  for (const round of range(6)) {
    const [creator, updater, deleter] = range(3).map((step) => apis[(round + step) % 3]);
    const { subscription } = await creator.addQueue('changing');
    await onEach((api) => api.publish(topic, [`${round}`]));
    const updated = await updateTopic(updater, topic, { labels: { round: `${round}` } });
    for (const seen of await onEach(({ rpc }) => rpc.GetTopic({ topic })))
      assert.deepEqual(seen, updated);
    await expectTexts(updater, subscription, Array(3).fill(`${round}`));
    await deleter.rpc.DeleteSubscription({ subscription });
    await onEach((api) => assertStatus('NOT_FOUND', () => api.pullNow(subscription)));
    await deleter.rpc.DeleteTopic({ topic });
    await onEach((api) => assertStatus('NOT_FOUND', () => api.publish(topic, ['tea'])));
  }
});

clusterTest('of creates, and of writes with one etag, that race, one wins', async (given) => {
  const rests = restsOf(given);
  async function race(method, path, body, refusal) {
    const answers = range(9).map((index) => rests[index % 3].send(method, path, body(index)));
    const [winner, ...losers] = (await Promise.all(answers)).sort((a, b) => a.status - b.status);
    assert.equal(winner.status, 200, winner.text);
    for (const loser of losers) await assertError(loser, refusal);
    return winner.json;
  }
  const labelled = (index) => ({ labels: { by: `${index}` } });
  const topic = await race('PUT', '/topics/raced', labelled, 'ALREADY_EXISTS');
  const subscribed = (index) => ({ topic: topic.name, ...labelled(index) });
  const subscription = await race('PUT', '/subscriptions/raced', subscribed, 'ALREADY_EXISTS');
  const granting = (index) => {
    const bindings = [{ role: 'roles/pubsub.viewer', members: [`user:u${index}@example.com`] }];
    return { policy: { etag: 'ACAB', bindings } };
  };
  const policy = await race('POST', '/topics/raced:setIamPolicy', granting, 'ABORTED');
  for (const rest of rests) {
    assert.deepEqual(await rest.get('/topics/raced'), topic);
    assert.deepEqual(await rest.get('/subscriptions/raced'), subscription);
    assert.deepEqual(await rest.get('/topics/raced:getIamPolicy'), policy);
  }
});

clusterTest('updates of different fields that race all hold', async ({ cluster }) => {
  const apis = cluster.brokers.map(({ api }) => api);
  const { subscription } = await apis[0].addQueue('updated');
  const changes = [
    { labels: { a: 'b' } },
    { ackDeadlineSeconds: 77 },
    { retainAckedMessages: true },
  ];
  await Promise.all(changes.map((it, index) => updateSubscription(apis[index], subscription, it)));
  for (const { rpc } of apis) {
    const shown = await rpc.GetSubscription({ subscription });
    assert.deepEqual(shown, Object.assign({ ...shown }, ...changes));
  }
});

clusterTest('streams are forwarded, with their flow control and their end', async ({ cluster }) => {
  const { topic, subscription, one, other } = await addForwardedQueue(cluster, 'streamed');
  const requests = [
    [1, ['a', 'b']],
    [2, ['c']],
  ];
  const published = await streamRequests(one.api, topic, requests);
  assert.equal(published.code, 'OK');
  assert.deepEqual(await streamRequests(other.api, topic, requests), published);

  const stream = one.api.stream(subscription, { maxOutstandingMessages: 2 });
  const [first] = await stream.receive(2);
  await stream.ping();
  assert.equal(stream.received.length, 2);
  stream.ack([first]);
  assert.deepEqual(textsOf(await stream.receive(3)), ['a', 'b', 'c']);
  await other.api.rpc.DeleteSubscription({ subscription });
  await assertStatus('NOT_FOUND', () => stream.ended());
});

clusterTest('a cancelled stream is cancelled on the owner too', async ({ cluster }) => {
  const { topic, subscription, one, other } = await addForwardedQueue(cluster, 'cancelled');
  const streams = async () =>
    (await operatorOf(other.api).GetStatistics({ subscription })).connectedStreams;
  const stream = one.api.stream(subscription);
  await stream.ping();
  assert.equal(await streams(), 1);
  stream.cancel();
  await until('the stream to close', async () => (await streams()) === 0);
  await one.api.publish(topic, ['tea']);
  await expectTexts(other.api, subscription, ['tea']);
});

clusterTest('REST is forwarded, with its errors', async ({ cluster, scope }) => {
  const { one, other } = await addForwardedQueue(cluster, 'rest');
  const [publisher, subscriber] = [one, other].map((broker) => scope.own(new Rest(broker)));
  const large = 'tea'.repeat(2_000_000);
  const { messageIds } = await publisher.post('/topics/rest:publish', publishBody(large));
  const pulled = await subscriber.post('/subscriptions/rest:pull', { maxMessages: 5 });
  const [{ ackId, message }] = pulled.receivedMessages;
  assert.deepEqual([message.messageId], messageIds);
  assert.ok(message.data === base64(large));
  await publisher.post('/subscriptions/rest:acknowledge', { ackIds: [ackId] });
  assert.equal((await subscriber.get('/subscriptions/rest:statistics')).backlogMessages, undefined);
  const empty = publisher.send('POST', '/topics/rest:publish', publishBody(''));
  await assertError(empty, 'INVALID_ARGUMENT', /empty|data/);
});

clusterTest('the refusal of an ack id keeps its details', async ({ cluster }) => {
  const { topic, subscription, one, other } = await addForwardedQueue(cluster, 'eos', EXACTLY_ONCE);
  await one.api.publish(topic, ['tea']);
  const stale = await expectTexts(one.api, subscription, ['tea']);
  await other.api.nack(subscription, stale);
  const fresh = await expectTexts(one.api, subscription, ['tea']);
  await assertRefused(other.api.ack(subscription, [...stale, ...fresh]), INVALID, stale);
  await one.api.ack(subscription, fresh);
});

clusterTest("Google's client works behind a load balancer", async ({ cluster, scope }) => {
  const { topic, subscription, one } = await addForwardedQueue(cluster, 'balanced');
  const { address } = await cluster.balancer();
  const texts = numbered(3);
  for (const text of texts)
    await officialClient({ address, scope }).topic(topic).publishMessage(toMessage(text));
  await expectTexts(one.api, subscription, texts);
});

// Each broker has its own block of ids, so the order of two owners' ids says nothing about time.
clusterTest('dead letters go to a topic elsewhere, and a redrive back', async ({ cluster }) => {
  const queues = await addQueuesApart(cluster, 'letters', 3);
  for (const index of range(3)) {
    const [{ topic }, dead, third] = range(3).map((step) => queues[(index + step) % 3]);
    const { api } = await cluster.ownerOf(third.topic);
    const operator = operatorOf(api);
    const addSource = () => api.addSubscription('source', topic, deadLettersTo(dead.topic));
    const redrive = () => operator.Redrive({ subscription: dead.subscription, choice: ALL });
    await purge(api, dead.subscription);
    const subscription = await addSource();
    await api.publish(topic, ['poison']);
    await failAttempts(api, subscription, ['poison']);
    const [{ message }] = await expectTexts(api, dead.subscription, ['poison']);
    assert.equal(message.attributes.CloudPubSubDeadLetterSourceDeliveryCount, '5');
    await expectNothing(api, subscription);

    const { messages, firstSkipReason } = await redrive();
    assert.equal(messages, 1, firstSkipReason);
    await failAttempts(api, subscription, ['poison'], 1, 1);

    await operator.DeadLetterMessages({ subscription, choice: ALL });
    await api.rpc.DeleteSubscription({ subscription });
    await addSource();
    assert.match((await redrive()).firstSkipReason, /a newer subscription/);
    await api.rpc.DeleteSubscription({ subscription });
  }
});

clusterTest("the owner follows a schema's revisions at once", async ({ cluster, scope }) => {
  const { topic, subscription, one, other } = await addForwardedQueue(cluster, 'typed');
  const rest = scope.own(new Rest(one));
  const noted = JSON_ORDER.replace('}', ', "note": "hot"}');
  async function assertPublishedUnder(revisionId) {
    await other.api.publish(topic, [noted]);
    const [{ message }] = await expectTexts(one.api, subscription, [noted]);
    assert.equal(message.attributes.googclient_schemarevisionid, revisionId);
  }
  const [first] = await addSchema(rest, 'order', AVRO_ORDER);
  const schemaSettings = { schema: schemaName('order'), encoding: 'JSON' };
  await updateTopic(other.api, topic, { schemaSettings });
  await assertStatus('INVALID_ARGUMENT', () => one.api.publish(topic, ['tea']));
  await assertPublishedUnder(first);
  const schema = schemaOf(AVRO_ORDER_WITH_NOTE);
  await assertPublishedUnder((await rest.post('/schemas/order:commit', { schema })).revisionId);
  await rest.delete('/schemas/order');
  await assertStatus('NOT_FOUND', () => other.api.publish(topic, [noted]));
});

clusterTest('all brokers show one issuer and one key, and push with them', async (given) => {
  const { cluster, scope } = given;
  const documents = (name) =>
    Promise.all(
      restsOf(given).map(async (rest) => (await rest.request('GET', `/.well-known/${name}`)).json),
    );
  const [keys, ...otherKeys] = await documents('jwks.json');
  assert.deepEqual(otherKeys, [keys, keys]);
  const [{ issuer }, ...others] = await documents('openid-configuration');
  assert.deepEqual(
    others.map((it) => it.issuer),
    [issuer, issuer],
  );

  const endpoint = await startEndpoint(scope);
  const oidcToken = { serviceAccountEmail: 'pusher@shop.iam.gserviceaccount.com' };
  const { api } = cluster.brokers[0];
  for (const { topic, subscription } of await addQueuesApart(cluster, 'pushed', 3)) {
    await updateSubscription(api, subscription, pushingTo(endpoint, { oidcToken }));
    await api.publish(topic, [topic]);
  }
  for (const { headers } of await endpoint.receive(3))
    await jwtVerify(headers.authorization.split(' ')[1], createLocalJWKSet(keys), { issuer });
});

clusterTest('a file is applied, exported and counted across owners', async (given) => {
  const { cluster, scope } = given;
  const ids = numbered(7, 'queue');
  const file = [
    'project: declared\n\ntopics:\n',
    ...ids.map((id) => `  - name: ${id}\n`),
    '\nsubscriptions:\n',
    ...ids.map((id) => `  - name: ${id}\n    topic: ${id}\n`),
  ].join('');
  const clis = cluster.brokers.map(({ address }) => new Cli(scope, address));
  await clis[0].ok('apply - --project declared', file);
  assert.match(await clis[1].ok('apply - --project declared', file), /^Nothing to change/);
  assert.equal(await clis[2].ok('export --project declared'), file);
  const topics = ids.map((id) => topicName(id, 'declared'));
  await cluster.settled();
  assert.equal(new Set(await Promise.all(topics.map((it) => cluster.ownerOf(it)))).size, 3);

  for (const [index, topic] of topics.entries())
    await cluster.brokers[0].api.publish(topic, numbered(index + 1));
  for (const { api } of cluster.brokers) {
    const listed = [];
    let pageToken = '';
    do {
      const request = { project: 'projects/declared', pageSize: 3, pageToken };
      const page = await operatorOf(api).ListStatistics(request);
      listed.push(...page.statistics.map((it) => [it.subscription, it.backlogMessages]));
      pageToken = page.nextPageToken;
    } while (pageToken !== '');
    assert.deepEqual(
      listed,
      ids.map((id, index) => [subscriptionName(id, 'declared'), index + 1]),
    );
  }
});

clusterTest('the port for clients does not take the calls between brokers', async ({ cluster }) => {
  const { CatchUp } = parseService(
    'Peer',
    `syntax = "proto3";
     package tidings.peer;
     message Nothing {}
     service Peer { rpc CatchUp(Nothing) returns (Nothing); }`,
  ).methods;
  await assertStatus('UNIMPLEMENTED', () => cluster.brokers[0].api.call(CatchUp, {}));
});

clusterTest('the port for brokers serves neither plaintext nor strangers', async (given) => {
  const { cluster, scope } = given;
  const { topic, subscription, one } = await addForwardedQueue(cluster, 'guarded');
  const { brokers } = await cluster.status();
  const { address, peerAddress } = brokers.find(({ topics }) => topics.includes(topic));
  assert.match(peerAddress, /^127\.0\.0\.1:/);
  const { Publish } = PUBLISHER.methods;
  const { key, cert } = certify(scope.folder, 'stranger');
  for (const [text, url, options] of [
    ['as a client', `http://${address}`],
    ['in plaintext', `http://${peerAddress}`],
    ['with no certificate', `https://${peerAddress}`],
    ["with a stranger's", `https://${peerAddress}`, { key, cert }],
  ]) {
    const session = http2.connect(url, { rejectUnauthorized: false, ...options });
    scope.own({ close: () => session.destroy() });
    await once(
      session.on('error', () => {}),
      'connect',
    );
    await callOn(session, Publish, framed(Publish, { topic, messages: [toMessage(text)] }));
  }
  await expectTexts(one.api, subscription, ['as a client']);
});
