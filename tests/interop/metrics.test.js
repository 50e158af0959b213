// What /metrics says, and how it is served.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';

import { topicName } from './support/api.js';
import { brokerTest } from './support/broker.js';
import { counted, sized } from './support/bulk.js';
import { advanceClock } from './support/dev.js';
import {
  DAY,
  ORDERED,
  addQueueWithDeadLetters,
  failAttempts,
  keyed,
  rewind,
  seconds,
  updateSubscription,
  updateTopic,
} from './support/features.js';
import { METHODS, loginTest } from './support/login.js';
import { addSubscriptions, memoryTest } from './support/memory.js';
import { numbered, range } from './support/messages.js';
import { promtool, requestMetrics, scrape } from './support/metrics.js';
import { pushingTo, startEndpoint } from './support/push-endpoint.js';
import { connectRaw } from './support/raw-http.js';
import { connectHttp2, framed, startCall } from './support/raw-grpc.js';
import { SANITIZED } from './support/settings.js';
import { until } from './support/waiting.js';

const IN_MEMORY = { dev: true };
const ORDERS = { project_id: 'shop', subscription_id: 'orders' };

function assertSubscriptionHas(metrics, expected) {
  const found = (name) => [name, metrics.value(`subscription_${name}`, ORDERS)];
  assert.deepEqual(Object.fromEntries(Object.keys(expected).map(found)), expected);
}

const scrapeUntil = (broker, what, condition) =>
  until(what, async () => {
    const metrics = await scrape(broker);
    return condition(metrics) && metrics;
  });

brokerTest('a subscription shows its backlog and its traffic', async ({ broker, api }) => {
  const { topic, subscription } = await api.addQueue();
  await api.publish(topic, numbered(10));
  const received = await api.pull(subscription, { maxMessages: 6 });
  await api.ack(subscription, received.slice(0, 3));
  await api.ack(subscription, received.slice(0, 3));
  await api.nack(subscription, received.slice(3, 5));
  await api.modack(subscription, received.slice(5), 1);
  await scrapeUntil(broker, 'the deadline', (metrics) =>
    metrics.value('subscription_expired_ack_deadlines_count_total', ORDERS),
  );
  await api.ack(subscription, received.slice(5));
  await api.pull(subscription, { maxMessages: 1 });
  await updateTopic(api, topic, { messageRetentionDuration: seconds(9 * DAY) });
  await updateSubscription(api, subscription, { labels: { team: 'sales' } });

  const metrics = await scrape(broker);
  const statistics = await api.call(METHODS.GetStatistics, { subscription });
  assertSubscriptionHas(metrics, {
    num_undelivered_messages: 6,
    num_unacked_messages_by_region: 6,
    backlog_bytes: statistics.backlogBytes,
    num_outstanding_messages: 1,
    sent_message_count_total: 7,
    ack_message_count_total: 4,
    nack_message_count_total: 2,
    expired_ack_deadlines_count_total: 1,
    pull_request_count_total: 2,
    retention_seconds: 9 * DAY,
  });
  const age = metrics.value('subscription_oldest_unacked_message_age_seconds', ORDERS);
  assert.ok(age >= 1 && age <= statistics.oldestAge.seconds + 1, `${age}`);
  assert.deepEqual(metrics.all('subscription_info')[0].labels, {
    ...ORDERS,
    delivery_type: 'pull',
    topic_project_id: 'shop',
    topic_id: 'orders',
  });
});

brokerTest('a backlog that only grows is measured as after a restart', async ({ broker, api }) => {
  const { topic } = await api.addQueue();
  const bytes = async () => (await scrape(broker)).value('subscription_backlog_bytes', ORDERS);
  const sizes = [];
  for (const count of [1, 300, 7]) {
    await api.publish(topic, numbered(count), 100);
    sizes.push(await bytes());
  }
  await broker.crashAndRestart();
  assert.equal(await bytes(), sizes[2]);
  await api.publish(topic, numbered(1));
  assert.equal(await bytes(), sizes[2] + sizes[0]);
});

brokerTest(
  'acks that come out of order count when they take effect',
  async ({ broker, api }) => {
    const { topic, subscription } = await api.addQueue('orders', ORDERED);
    await api.publish(topic, keyed('key', numbered(3)));
    const [first, ...later] = await api.pullAll(subscription, 3);
    await api.ack(subscription, later);
    assertSubscriptionHas(await scrape(broker), { ack_message_count_total: 0 });
    await api.ack(subscription, [first]);
    assertSubscriptionHas(await scrape(broker), { ack_message_count_total: 3 });
  },
  IN_MEMORY,
);

brokerTest(
  'a topic shows its requests by outcome, and its messages by size',
  async ({ broker, api }) => {
    const topic = await api.addTopic('orders');
    await api.publish(topic, ['tea', 'x'.repeat(1000)]);
    await api.publish(topic, ['x'.repeat(5 << 20)]);
    await assert.rejects(api.publish(topic, ['']));
    const metrics = await scrape(broker);
    assert.deepEqual(metrics.by('response_code', 'topic_send_request_count_total'), {
      success: 2,
      invalid_argument: 1,
    });
    const buckets = metrics.by('le', 'topic_message_sizes_bytes_bucket', { topic_id: 'orders' });
    assert.deepEqual(
      [64, 256, 1024, 4 << 20, '+Inf'].map((bound) => buckets[bound]),
      [1, 1, 2, 2, 3],
    );
    const framing = metrics.value('topic_message_sizes_bytes_sum') - (3 + 1000 + (5 << 20));
    assert.equal(framing, 4 + 6 + 10);
  },
  IN_MEMORY,
);

brokerTest(
  'pushes show by answer, in a bounded number of series',
  async ({ broker, api, scope }) => {
    const answers = [503, 404, 302, ...range(40).map((i) => 420 + i)];
    const endpoint = await startEndpoint(scope, (push) => push.answer(answers.shift() ?? 204));
    const { topic } = await api.addQueue('orders', pushingTo(endpoint));
    // Mostly acks, or the pushes would slow down.
    const failures = answers.splice(0);
    for (const status of failures) answers.push(...Array(9).fill(204), status);
    await api.publish(topic, numbered(400));
    const metrics = await scrapeUntil(
      broker,
      'all acks',
      (now) => now.value('subscription_ack_message_count_total', { delivery_type: 'push' }) === 400,
    );
    const pushes = metrics.all('subscription_push_request_count_total');
    const classes = {};
    for (const { labels, value } of pushes)
      classes[labels.response_class] = (classes[labels.response_class] ?? 0) + value;
    assert.deepEqual(classes, {
      ack: 400,
      remote_server_5xx: 1,
      remote_server_4xx: 41,
      invalid: 1,
    });
    assert.ok(pushes.length < 20, `${pushes.length} series`);
    assert.equal(
      metrics.value('subscription_push_request_count_total', { response_code: '503' }),
      1,
    );
    assert.equal(metrics.value('subscription_push_request_latencies_seconds_count'), 443);
  },
  IN_MEMORY,
);

brokerTest(
  'dead letters show as held, and then as moved',
  async ({ broker, api, rpc }) => {
    const { topic, subscription, dead } = await addQueueWithDeadLetters(api);
    await rpc.DeleteSubscription({ subscription: dead.subscription });
    await api.publish(topic, ['tea', 'jam']);
    await failAttempts(api, subscription, ['tea', 'jam']);
    const received = await api.pullAll(subscription, 2);
    const counts = (held, moved) => ({
      held_dead_letters: held,
      dead_letter_message_count_total: moved,
    });
    assertSubscriptionHas(await scrape(broker), counts(2, 0));
    await api.addSubscription('dead', dead.topic);
    await api.nack(subscription, received);
    const emptied = (metrics) => !metrics.value('subscription_num_undelivered_messages', ORDERS);
    assertSubscriptionHas(await scrapeUntil(broker, 'the move', emptied), counts(0, 2));
  },
  IN_MEMORY,
);

brokerTest(
  'each criterion of the health score stays missed for ten minutes',
  async ({ broker, api }) => {
    const advance = (count) => advanceClock(api, count);
    async function assertMisses(...expected) {
      const scores = (await scrape(broker)).by(
        'criteria',
        'subscription_delivery_latency_health_score',
      );
      assert.equal(Object.keys(scores).length, 5);
      assert.deepEqual(
        Object.keys(scores).filter((criterion) => scores[criterion] === 0),
        expected,
      );
    }
    const { topic, subscription } = await api.addQueue();
    await api.publish(topic, ['tea']);
    const quick = await api.pull(subscription);
    await advance(15);
    await api.ack(subscription, quick);
    await assertMisses();

    await api.publish(topic, ['jam']);
    await api.nack(subscription, await api.pull(subscription));
    await assertMisses('nack_requests');
    await api.modack(subscription, await api.pull(subscription), 10);
    await advance(40);
    await assertMisses('expired_ack_deadlines', 'nack_requests', 'utilization');
    const slow = await api.pull(subscription);
    await advance(31);
    await api.ack(subscription, slow);
    await rewind(api, subscription);
    await advance(570);
    await assertMisses('ack_latency', 'seek_requests');
    await advance(31);
    await assertMisses();
  },
  IN_MEMORY,
);

brokerTest(
  'only what exists has series, and any project id stays a label',
  async ({ broker, api, rpc, scope }) => {
    const odd = 'a"} 1\nb\\n{é';
    await rpc.CreateTopic({ name: topicName('odd', odd) });
    const { topic, subscription } = await api.addQueue();
    await api.publish(topic, ['tea']);
    await assert.rejects(api.publish(topicName('missing'), ['tea']));
    let metrics = await scrape(broker);
    await promtool(scope, ['check', 'metrics'], metrics.text);
    assert.deepEqual(metrics.by('project_id', 'topic_stopped'), { [odd]: 0, shop: 0 });
    assert.doesNotMatch(metrics.text, /missing/);

    await rpc.DeleteTopic({ topic });
    assert.equal(
      (await scrape(broker)).value('subscription_info', { topic_id: '_deleted-topic_' }),
      1,
    );
    await rpc.DeleteSubscription({ subscription });
    assert.doesNotMatch((await scrape(broker)).text, /orders/);
    await api.addTopic('orders');
    metrics = await scrape(broker);
    assert.equal(metrics.value('topic_send_request_count_total', { topic_id: 'orders' }), 0);
  },
  IN_MEMORY,
);

brokerTest('the broker shows commits, disk, backups and memory', async ({ broker, api, scope }) => {
  const backups = path.join(scope.folder, 'backups');
  const flags = [
    ...['--backup-dir', backups, '--backup-every', '2h'],
    ...['--max-stored', '1GiB', '--memory', '300MiB', '--region', 'attic'],
  ];
  const restart = async () => {
    await broker.daemon.stop();
    await broker.start(flags);
  };
  const lastBackup = (metrics) => metrics.value('backup_last_success_timestamp_seconds');
  const start = Math.floor(Date.now() / 1000);
  await restart();
  const { topic, subscription } = await api.addQueue();
  const before = await scrapeUntil(broker, 'the first backup', lastBackup);
  await api.publish(topic, numbered(5), 1);
  await api.pull(subscription);

  const metrics = await scrape(broker);
  const growth = (...sample) => metrics.value(...sample) - before.value(...sample);
  assert.ok(growth('commit_duration_seconds_count') >= 5);
  assert.ok(growth('commit_duration_seconds_sum') > 0);
  assert.ok(growth('cache_lookups_total', { result: 'hit' }) >= 5);
  assert.ok(growth('memory_used_bytes', { share: 'cache' }) > 0);
  assert.ok(metrics.value('storage_used_bytes') > 0);
  assert.ok(metrics.value('disk_available_bytes') > metrics.value('disk_reserve_bytes'));
  assert.ok(metrics.value('disk_size_bytes') > metrics.value('disk_available_bytes'));
  assert.deepEqual(
    [
      'storage_limit_bytes',
      'memory_budget_bytes',
      'backup_interval_seconds',
      'storage_healthy',
    ].map((name) => metrics.value(name)),
    [1 << 30, 300 << 20, 7200, 1],
  );
  assert.deepEqual(metrics.by('region', 'subscription_num_unacked_messages_by_region'), {
    attic: 5,
  });
  assert.ok(lastBackup(metrics) >= start && lastBackup(metrics) <= Date.now() / 1000);

  await restart();
  const found = await scrapeUntil(broker, 'the backup to be found', lastBackup);
  assert.equal(Math.floor(lastBackup(found)), Math.floor(lastBackup(metrics)));

  rmSync(backups, { recursive: true });
  writeFileSync(backups, '');
  await assert.rejects(api.call(METHODS.CreateBackup, {}));
  assert.equal((await scrape(broker)).value('backup_failures_total'), 1);
});

brokerTest('a full store shows, with the publishes that it refuses', async ({ broker, api }) => {
  await broker.daemon.stop();
  await broker.start(['--max-stored', '64MiB']);
  const { topic } = await api.addQueue();
  assert.equal((await scrape(broker)).value('storage_full'), 0);
  const payload = { data: randomBytes(8 << 20) };
  await until('a refusal', () => api.publish(topic, [payload]).then(() => false, Boolean));
  // In a cluster, the brokers that do not own the topic find out a moment later.
  await until('a full store', async () => (await scrape(broker)).value('storage_full') === 1);
  const metrics = await scrape(broker);
  const refused = { response_code: 'resource_exhausted' };
  assert.equal(metrics.value('topic_send_request_count_total', refused), 1);
});

loginTest("a project's scrape has that project alone", async ({ broker, admin }) => {
  await admin.addQueue();
  await admin.rpc.CreateTopic({ name: topicName('hidden', 'shop2') });
  const ann = await broker.addAccount('ann', { 'projects/shop': 'roles/monitoring.viewer' });
  const headers = { authorization: `Bearer ${ann.token}` };
  const { samples } = await scrape(broker, '?project=shop', { headers });
  assert.deepEqual(
    samples.filter(({ labels }) => labels.project_id !== 'shop').map(({ name }) => name),
    ['tidings_scrape_unread_resources'],
  );
  assert.ok(samples.some(({ labels }) => labels.subscription_id === 'orders'));
  for (const [query, status] of [
    ['', 403],
    ['?project=shop2', 403],
    ['?project=shop/topics', 400],
    ['?subscription=orders', 400],
  ]) {
    assert.equal((await ann.http('GET', `/metrics${query}`)).status, status, query);
  }
});

brokerTest(
  'it is compressed if asked, and HEAD and HTTP/1.0 work',
  async ({ broker, api }) => {
    await addSubscriptions(api, await api.addTopic('orders'), 50);
    const stable = (text) => text.replace(/^(.*_seconds).*\n/gm, '$1\n');
    const texts = [];
    for (const [asked, given] of [
      ['identity', null],
      ['br, GZIP;q=0.5', 'gzip'],
      ['gzip;q=0, br', null],
    ]) {
      const headers = { 'accept-encoding': asked };
      const response = await requestMetrics(broker, '?project=shop', { headers });
      assert.equal(response.headers.get('content-encoding'), given);
      assert.match(response.headers.get('content-type'), /^text\/plain; version=0\.0\.4/);
      texts.push(stable(await response.text()));
    }
    const answers = await connectRaw(broker)
      .send('HEAD /metrics HTTP/1.1\r\nHost: localhost\r\n\r\n')
      .send('GET /metrics?project=shop HTTP/1.0\r\n\r\n')
      .ended();
    const [ofHead, ofGet, body] = answers.split('\r\n\r\n');
    for (const lines of [ofHead, ofGet]) assert.match(lines, /^HTTP\/1.1 200 /);
    assert.equal(new Set([...texts, stable(body)]).size, 1);
  },
  IN_MEMORY,
);

const MANY = sized({ full: 10_000, usual: SANITIZED ? 500 : 2000 });

memoryTest(`scrapes of ${counted(MANY)} subscriptions are bounded`, async ({ broker, api }) => {
  const topic = await api.addTopic('orders');
  const [subscription] = await addSubscriptions(api, topic, MANY);
  await api.publish(topic, ['tea']);
  const backlogs = (await scrape(broker)).all('subscription_num_undelivered_messages');
  assert.equal(new Set(backlogs.map(({ labels }) => labels.subscription_id)).size, MANY);
  assert.ok(backlogs.every(({ value }) => value === 1));

  // HTTP/2's window stops these, however large the kernel's buffers are.
  const owner = { address: broker.addresses[0] };
  const sessions = range(4).map(() => connectHttp2(owner.address));
  try {
    for (const session of sessions) {
      const call = startCall(session, METHODS.Scrape, framed(METHODS.Scrape, {}));
      await once(call.end(), 'response');
    }
    assert.equal((await requestMetrics(owner)).status, 429);
    assert.equal((await api.pull(subscription)).length, 1);
    await scrape(broker, '?project=other');
  } finally {
    for (const session of sessions) session.destroy();
  }

  // Those that hang up give their turns back too.
  for (let abandoned = 0; abandoned < 5; abandoned++) {
    await until('a turn', async () => {
      const headers = { 'accept-encoding': 'identity' };
      const response = await requestMetrics(owner, '', { headers });
      await response.body.cancel();
      return response.ok;
    });
  }
});
