// What a push request looks like, and which configurations are accepted.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';

import { HTTP } from 'cloudevents';

import { brokerTest } from './support/broker.js';
import { deadLettersTo } from './support/features.js';
import { pushingTo, startEndpoint } from './support/push-endpoint.js';
import { shopTest } from './support/shop.js';
import { assertStatus, assertStatusForEach } from './support/statuses.js';

const CLOUD_EVENTS = { labels: { 'tidings-push-format': 'cloudevents' } };
const EMAIL = 'pusher@shop.iam.gserviceaccount.com';

// Publishes one message to a new push subscription, and returns its request.
async function pushOne({ api, scope }, message, config = {}, fields = {}) {
  const endpoint = await startEndpoint(scope);
  const queue = await api.addQueue('orders', { ...pushingTo(endpoint, config), ...fields });
  const [id] = await api.publish(queue.topic, [message]);
  const [push] = await endpoint.receive(1);
  return { ...queue, id, push };
}

function assertRecent(time) {
  assert.match(time, /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z$/);
  assert.ok(Math.abs(Date.parse(time) - Date.now()) < 60_000, time);
}

brokerTest('a wrapped push has the documented headers and fields', async (context) => {
  const data = Buffer.from([0xfb, 0xff, 0xfe, 0]);
  const attributes = { 'say "hi"': 'line\none\\ é', empty: '' };
  const { id, subscription, push } = await pushOne(context, { data, attributes, orderingKey: '"' });

  const { host, ...headers } = push.headers;
  assert.match(host, /^127\.0\.0\.1:\d+$/);
  assert.deepEqual(headers, {
    'user-agent': 'CloudPubSub-Google',
    'content-type': 'application/json',
    'content-length': String(push.body.length),
  });
  const { publishTime } = push.json.message;
  assertRecent(publishTime);
  assert.deepEqual(push.json, {
    message: {
      data: '+//+AA==',
      attributes,
      orderingKey: '"',
      messageId: id,
      message_id: id,
      publishTime,
      publish_time: publishTime,
    },
    subscription,
  });
});

brokerTest(
  'what is empty is left out, and a dead-letter policy adds the attempt',
  async (context) => {
    const policy = deadLettersTo(await context.api.addTopic('dead'));
    const { push } = await pushOne(context, { attributes: { a: 'b' } }, {}, policy);
    assert.equal(push.json.deliveryAttempt, 1);
    assert.ok(!('data' in push.json.message) && !('orderingKey' in push.json.message));
  },
);

brokerTest('an unwrapped push is the bare data, however large', async (context) => {
  const data = randomBytes(9_000_000);
  const { push } = await pushOne(context, { data, attributes: { a: 'b' } }, { noWrapper: {} });
  assert.ok(push.body.equals(data));
  assert.deepEqual(Object.keys(push.headers).sort(), ['content-length', 'host', 'user-agent']);
});

brokerTest('metadata becomes headers, except what a publisher may not set', async (context) => {
  const attributes = {
    'Content-Type': 'text/csv',
    tier: 'gold',
    blank: '',
    Host: 'other',
    'Content-Length': '7',
    'Transfer-Encoding': 'chunked',
    Authorization: 'Basic mine',
    'x-goog-pubsub-message-id': '1',
    'not a token': 'a',
    split: 'a\r\nextra: b',
  };
  const { id, subscription, push } = await pushOne(
    context,
    { attributes, orderingKey: 'customer-7' },
    { noWrapper: { writeMetadata: true }, oidcToken: { serviceAccountEmail: EMAIL } },
  );

  const { host, authorization, 'x-goog-pubsub-publish-time': time, ...headers } = push.headers;
  assert.match(host, /^127\.0\.0\.1:\d+$/);
  assert.match(authorization, /^Bearer /);
  assertRecent(time);
  assert.deepEqual(headers, {
    'user-agent': 'CloudPubSub-Google',
    'content-length': '0',
    'content-type': 'text/csv',
    tier: 'gold',
    blank: '',
    'x-goog-pubsub-subscription-name': subscription,
    'x-goog-pubsub-message-id': id,
    'x-goog-pubsub-ordering-key': 'customer-7',
  });
});

brokerTest('the CloudEvents SDK reads a push as an Eventarc event', async (context) => {
  const { id, topic, subscription, push } = await pushOne(context, 'tea', {}, CLOUD_EVENTS);
  const event = HTTP.toEvent({ headers: push.headers, body: push.body.toString() });

  assert.ok(event.validate());
  assert.equal(event.specversion, '1.0');
  assert.equal(event.type, 'google.cloud.pubsub.topic.v1.messagePublished');
  assert.equal(event.source, `//pubsub.googleapis.com/${topic}`);
  assert.equal(event.id, id);
  assert.equal(Date.parse(event.time), Date.parse(event.data.message.publishTime));
  assert.equal(event.data.subscription, subscription);
  assert.equal(Buffer.from(event.data.message.data, 'base64').toString(), 'tea');
});

brokerTest('a push configuration that cannot work is refused', async ({ api, scope }) => {
  const endpoint = await startEndpoint(scope);
  const topic = await api.addTopic('orders');
  await assertStatusForEach(
    'INVALID_ARGUMENT',
    (fields) => api.addSubscription('billing', topic, fields),
    {
      'no scheme': pushingTo({ url: endpoint.url.replace('http://', '') }),
      'another scheme': pushingTo({ url: endpoint.url.replace('http', 'ftp') }),
      'a token for nobody': pushingTo(endpoint, { oidcToken: { audience: 'shop' } }),
      'an unwrapped event': { ...pushingTo(endpoint, { noWrapper: {} }), ...CLOUD_EVENTS },
      'exactly-once': { ...pushingTo(endpoint), enableExactlyOnceDelivery: true },
    },
  );
});

shopTest(
  'ModifyPushConfig keeps the version, and leaves an export alone',
  async ({ api, rpc, scope }) => {
    const endpoint = await startEndpoint(scope);
    const attributes = { 'x-goog-version': 'v1beta2' };
    const { topic, subscription } = await api.addQueue(
      'orders',
      pushingTo(endpoint, { attributes }),
    );
    await rpc.ModifyPushConfig({ subscription, ...pushingTo(endpoint, { noWrapper: {} }) });
    const { pushConfig } = await rpc.GetSubscription({ subscription });
    assert.deepEqual({ ...pushConfig.attributes }, attributes);
    assert.ok(pushConfig.noWrapper);

    const bigqueryConfig = { table: 'shop.sales.orders' };
    const exporter = await api.addSubscription('exporter', topic, { bigqueryConfig });
    await assertStatus('FAILED_PRECONDITION', () =>
      rpc.ModifyPushConfig({ subscription: exporter, ...pushingTo(endpoint) }),
    );
  },
);
