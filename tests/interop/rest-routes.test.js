// The routes of topics, subscriptions and snapshots, and their JSON. Schemas and IAM have files of
// their own.
import assert from 'node:assert/strict';

import { subscriptionName, topicName } from './support/api.js';
import { expectNothing, expectTexts, snapshotName } from './support/features.js';
import { assertError, base64, publishBody, restTest } from './support/rest.js';
import { CLUSTERED } from './support/settings.js';

const topic = topicName('orders');
const subscription = subscriptionName('orders');

restTest('topics are created, listed, updated and deleted', async ({ rest }) => {
  assert.deepEqual(await rest.get('/topics'), {});
  assert.deepEqual(await rest.put('/topics/orders'), { name: topic });
  await assertError(rest.send('PUT', '/topics/orders', {}), 'ALREADY_EXISTS');
  const refunds = await rest.put('/topics/refunds', { name: topicName('overruled') });
  assert.equal(refunds.name, topicName('refunds'));

  const page = await rest.get('/topics?pageSize=1');
  assert.deepEqual(page.topics, [{ name: topic }]);
  const token = encodeURIComponent(page.nextPageToken);
  assert.deepEqual(await rest.get(`/topics?page_size=1&pageToken=${token}`), { topics: [refunds] });

  const labels = { team: 'tea' };
  await rest.patch('/topics/orders', { topic: { labels }, updateMask: 'labels' });
  assert.deepEqual(await rest.get('/topics/orders'), { name: topic, labels });
  assert.deepEqual(await rest.delete('/topics/orders'), {});
  await assertError(rest.send('GET', '/topics/orders'), 'NOT_FOUND', /orders/);
});

restTest('the status of a cluster has a route, which a lone broker refuses', async ({ rest }) => {
  const response = await rest.request('GET', '/v1/cluster?withTopics=true');
  if (CLUSTERED) assert.equal(response.json.brokers.length, 3);
  else await assertError(response, 'FAILED_PRECONDITION', /--store/);
});

restTest('subscriptions and snapshots have their routes', async ({ api, rest }) => {
  await api.addTopic('orders');
  const created = await rest.put('/subscriptions/orders', { topic });
  assert.deepEqual(await rest.get('/subscriptions/orders'), created);
  assert.deepEqual(await rest.get('/subscriptions'), { subscriptions: [created] });
  assert.deepEqual(await rest.get('/topics/orders/subscriptions'), {
    subscriptions: [subscription],
  });

  await rest.put('/snapshots/before', { subscription });
  const change = { snapshot: { labels: { why: 'test' } }, updateMask: 'labels' };
  const snapshot = await rest.patch('/snapshots/before', change);
  assert.deepEqual(snapshot.labels, { why: 'test' });
  assert.deepEqual(await rest.get('/snapshots/before'), snapshot);
  assert.deepEqual(await rest.get('/snapshots'), { snapshots: [snapshot] });
  assert.deepEqual(await rest.get('/topics/orders/snapshots'), {
    snapshots: [snapshotName('before')],
  });
  assert.deepEqual(await rest.delete('/snapshots/before'), {});

  const pushEndpoint = 'http://127.0.0.1:9/'; // Nothing is published, so nothing is pushed.
  await rest.post('/subscriptions/orders:modifyPushConfig', { pushConfig: { pushEndpoint } });
  assert.deepEqual((await rest.get('/subscriptions/orders')).pushConfig, { pushEndpoint });
  assert.deepEqual(await rest.post('/subscriptions/orders:detach'), {});
  assert.equal((await rest.get('/subscriptions/orders')).detached, true);
  assert.deepEqual(await rest.delete('/subscriptions/orders'), {});
  assert.deepEqual(await rest.get('/subscriptions'), {});
});

restTest('messages are published, pulled, nacked, acked and replayed', async ({ api, rest }) => {
  await api.addQueue('orders', { retainAckedMessages: true });
  const call = (verb, body) => rest.post(`/subscriptions/orders:${verb}`, body);
  const sent = {
    data: base64([0xfb, 0xff, 0]),
    attributes: { 'é"\n': '\u2603' },
    orderingKey: 'k',
  };
  const { messageIds } = await rest.post('/topics/orders:publish', { messages: [sent] });

  const [first] = (await call('pull', { maxMessages: 5 })).receivedMessages;
  const { publishTime, ...message } = first.message;
  assert.deepEqual(message, { ...sent, messageId: messageIds[0] });
  assert.match(publishTime, /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z$/);
  assert.deepEqual(await call('pull', { maxMessages: 5, returnImmediately: true }), {});

  await call('modifyAckDeadline', { ackIds: [first.ackId], ackDeadlineSeconds: 0 });
  const [second] = (await call('pull', { max_messages: '5' })).receivedMessages;
  assert.deepEqual(await call('acknowledge', { ackIds: [second.ackId] }), {});
  await api.nack(subscription, [second]);
  await expectNothing(api, subscription);
  assert.deepEqual(await call('seek', { time: '2020-01-01T01:00:00+01:00' }), {});
  assert.equal((await api.pullAll(subscription, 1)).length, 1);
});

restTest('a mask comes in the body or the query, in either case', async ({ api, rest }) => {
  await api.addQueue();
  const update = (query, fields, updateMask) =>
    rest.patch(`/subscriptions/orders${query}`, { subscription: fields, updateMask });
  const fields = { ackDeadlineSeconds: 20, retryPolicy: { minimumBackoff: '0.25s' } };

  const first = await update('', fields, 'ackDeadlineSeconds');
  assert.deepEqual([first.ackDeadlineSeconds, first.retryPolicy], [20, undefined]);
  const second = await update('?updateMask=retryPolicy.minimumBackoff%2Clabels', fields);
  assert.equal(second.retryPolicy.minimumBackoff, '0.250s');
  const third = await update('?update_mask=ack_deadline_seconds', { ack_deadline_seconds: 30 });
  assert.equal(third.ackDeadlineSeconds, 30);
  assert.equal((await update('', null, 'retry_policy')).retryPolicy, undefined);

  for (const body of [{ subscription: fields }, { subscription: fields, updateMask: 'colour' }]) {
    await assertError(
      rest.send('PATCH', '/subscriptions/orders', body),
      'INVALID_ARGUMENT',
      /mask/,
    );
  }
});

restTest('the parameters of every Google API are honoured or ignored', async ({ api, rest }) => {
  await api.addQueue();
  const get = (query) => rest.send('GET', `/subscriptions/orders?${query}`);
  assert.match((await get('alt=json')).text, /\n +"state": "ACTIVE"/);
  assert.match((await get('$alt=json;enum-encoding=int')).text, /"state": 1/);
  assert.match((await get('%24alt=json%3Benum-encoding%3Dint&prettyPrint=0')).text, /"state":1/);
  assert.doesNotMatch((await get('prettyPrint=false')).text, /\n/);
  const ignored = await get('$.xgafv=2&fields=name&quotaUser=q&key=k&trace=t');
  assert.equal(ignored.json.topic, topic);
  assert.equal(ignored.headers['content-type'], 'application/json; charset=UTF-8');

  await assertError(get('alt=proto'), 'INVALID_ARGUMENT', /use json/);
  await assertError(get('colour=red'), 'INVALID_ARGUMENT', /colour/);
  await assertError(rest.send('GET', '/topics?pageSize=many'), 'INVALID_ARGUMENT', /pageSize/);
});

restTest('a POST can stand for another method', async ({ api, rest }) => {
  await Promise.all([api.addTopic('orders'), api.addTopic('refunds')]);
  const as = (method) => ({ 'X-HTTP-Method-Override': method });
  const change = { topic: { labels: { a: 'b' } }, updateMask: 'labels' };
  const updated = await rest.post('/topics/orders', change, as('PATCH'));
  const form = { ...as('GET'), 'Content-Type': 'application/x-www-form-urlencoded' };
  assert.deepEqual((await rest.post('/topics', 'alt=json&pageSize=1', form)).topics, [updated]);
  await rest.get('/topics/orders', undefined, as('DELETE'));
  assert.deepEqual((await rest.get('/topics/orders')).labels, { a: 'b' });
});

restTest('a path is decoded once, after its verb is split off', async ({ rest }) => {
  assert.equal((await rest.put('/topics/a+b%2Bc%2541')).name, topicName('a+b+c%41'));
  await rest.post('/topics/a%2Bb+c%2541:publish', publishBody('tea'));
  const scoped = await rest.request('PUT', '/v1/projects/example.com:shop/topics/orders');
  assert.equal(scoped.json.name, topicName('orders', 'example.com:shop'));

  for (const id of ['a%zzb', 'abc%', 'ab%2Fcd', 'ab%FFcd', 'ab%00cd', 'abc%3Apublish']) {
    await assertError(rest.send('PUT', `/topics/${id}`), 'INVALID_ARGUMENT');
  }
  for (const path of ['/topics/orders:shout', '/queues', '/topics/orders/x/y', '']) {
    await assertError(rest.send('POST', path), 'NOT_FOUND', /no method answers "POST"/);
  }
});

restTest('a body may have a BOM and CRLF, and any content type', async ({ api, rest }) => {
  await api.addQueue();
  const saved = (value) => `\uFEFF${JSON.stringify(value, null, 2)}\n`.replaceAll('\n', '\r\n');
  const form = { 'Content-Type': 'application/x-www-form-urlencoded' }; // curl's default.
  await rest.post('/topics/orders:publish', saved(publishBody('tea')), form);
  await expectTexts(api, subscription, ['tea']);
  assert.deepEqual((await rest.put('/topics/new', saved({ labels: { a: 'b' } }))).labels, {
    a: 'b',
  });
});

restTest('a malformed body is refused, with the reason', async ({ api, rest }) => {
  await api.addQueue();
  const deep = 100_000;
  const refused = [
    ['{"colour": "red"}', /colour/],
    ['{"labels": {"a": 1', /body/],
    ['{} {}', /body/],
    ['[]', /JSON object/],
    ['{"messageRetentionDuration": 600}', /messageRetentionDuration|message_retention_duration/],
    [Buffer.from('{"labels": {"a": "\xff"}}', 'latin1'), /UTF-8/],
    [Buffer.from('\uFEFF{}', 'utf16le'), /UTF-8/],
    [`{"labels": ${'['.repeat(deep)}${']'.repeat(deep)}}`, /body/],
    [`${'{"labels":'.repeat(deep)}1${'}'.repeat(deep)}`, /body/],
  ];
  for (const [body, reason] of refused) {
    await assertError(rest.send('PUT', '/topics/new', body), 'INVALID_ARGUMENT', reason);
  }
  const nested = `{"messages": ${'['.repeat(deep)}${']'.repeat(deep)}}`;
  await assertError(rest.send('POST', '/topics/orders:publish', nested), 'INVALID_ARGUMENT');
  assert.deepEqual(await rest.get('/topics'), { topics: [{ name: topic }] });
});

restTest('an error says what would work', async ({ api, rest }) => {
  await api.addQueue();
  const publish = '/topics/orders:publish';
  for (const [path, body, advice] of [
    [publish, { messages: [{ data: 'hello world' }] }, /in base64/],
    [publish, { messages: [{ data: { item: 'tea' } }] }, /in base64/],
    [publish, { data: 'dGVh' }, /; PublishRequest has topic, messages$/],
    [publish, { messages: [{ key: 'k' }] }, /; PubsubMessage has data, .*orderingKey/],
    ['/subscriptions/orders:seek', { time: '2026-01-01' }, /T09:30:00Z/],
  ]) {
    await assertError(rest.send('POST', path, body), 'INVALID_ARGUMENT', advice);
  }
  const retention = rest.send('PUT', '/topics/new', { messageRetentionDuration: '7d' });
  await assertError(retention, 'INVALID_ARGUMENT', /"600s"/);
  await assertError(rest.send('GET', publish), 'NOT_FOUND', /use POST$/);
});

restTest('attributes arrive whole however they were encoded', async ({ api, rest }) => {
  await api.addQueue();
  const field = (number, ...parts) => {
    const value = Buffer.concat(parts.map((part) => Buffer.from(part)));
    return Buffer.concat([Buffer.from([(number << 3) | 2, value.length]), value]);
  };
  const valueFirst = field(2, field(2, '1'), field(1, 'a'));
  const noValue = field(2, field(1, 'b'));
  const message = field(2, valueFirst, field(1, 'tea'), noValue);
  await api.rpc.Publish(Buffer.concat([field(1, topic), message]));
  const { receivedMessages } = await rest.post('/subscriptions/orders:pull', { maxMessages: 1 });
  assert.deepEqual(receivedMessages[0].message.attributes, { a: '1', b: '' });
});

restTest('an error carries its details', async ({ api, rest }) => {
  await api.addQueue('orders', { enableExactlyOnceDelivery: true });
  await api.publish(topic, ['tea']);
  const [{ ackId }] = await expectTexts(api, subscription, ['tea']);
  await api.nack(subscription, [{ ackId }]);
  const ack = rest.send('POST', '/subscriptions/orders:acknowledge', { ackIds: [ackId] });
  const { details } = await assertError(ack, 'INVALID_ARGUMENT');
  assert.equal(details[0]['@type'], 'type.googleapis.com/google.rpc.ErrorInfo');
  assert.deepEqual(details[0].metadata, { [ackId]: 'PERMANENT_FAILURE_INVALID_ACK_ID' });
});
