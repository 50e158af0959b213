// The memory budget against subscribers that never read, or never ack.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { constants } from 'node:http2';
import { Duplex } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';

import { counted, framedPublish, publishInBulk, sized } from './support/bulk.js';
import { PUBLISHER, SUBSCRIBER } from './support/descriptors.js';
import { OPERATOR, operatorOf } from './support/extensions.js';
import { consume, tagged } from './support/features.js';
import {
  addSubscriptions,
  BUDGET_MIB,
  drainByStream,
  memoryTest,
  startStream,
} from './support/memory.js';
import { numbered, range } from './support/messages.js';
import { keepWaiting, pushingTo, startEndpoint } from './support/push-endpoint.js';
import { framed, sessionWith, startCall } from './support/raw-grpc.js';
import { connectRaw, post } from './support/raw-http.js';
import { connectTo } from './support/sockets.js';
import { MIB } from './support/usage.js';
import { SANITIZED } from './support/settings.js';
import { timed, until } from './support/waiting.js';

const { Pull } = SUBSCRIBER.methods;
const { PeekSubscription } = OPERATOR.methods;

const BACKLOG_MIB = 16;
const MESSAGES_PER_MIB = 256;

function fill(broker, topic) {
  const message = { data: randomBytes(MIB / MESSAGES_PER_MIB) };
  const request = framedPublish(topic, Array(MESSAGES_PER_MIB).fill(message));
  return publishInBulk(broker, BACKLOG_MIB, () => request, 4);
}

// Waits until `measure` gives the same twice, a while apart, and returns that.
function levelOf(what, measure) {
  let last;
  return until(`${what} to level off`, async () => {
    await sleep(300);
    const earlier = last;
    return (last = await measure()) === earlier && last;
  });
}

async function totalOf(api, counter) {
  let total = 0;
  let pageToken = '';
  do {
    const page = await operatorOf(api).ListStatistics({
      project: 'projects/shop',
      pageSize: 1000,
      pageToken,
    });
    for (const statistics of page.statistics) total += statistics[counter];
    pageToken = page.nextPageToken;
  } while (pageToken !== '');
  return total;
}

const unaryOn = (session, method, fields) => startCall(session, method, framed(method, fields));

// Each starts a call on every subscription, and reads none of the responses.
const DEAF_CLIENTS = {
  streams(broker, subscriptions) {
    const session = sessionWith(broker);
    for (const subscription of subscriptions) startStream(session, subscription);
  },
  'streams whose sockets are full'(broker, subscriptions) {
    let session;
    for (const [index, subscription] of subscriptions.entries()) {
      if (index % 20 === 0) session = sessionThatNeverReads(broker);
      startStream(session, subscription);
    }
  },
  pulls(broker, subscriptions) {
    const session = sessionWith(broker);
    for (const subscription of subscriptions)
      unaryOn(session, Pull, { subscription, maxMessages: 1000 });
  },
  peeks(broker, subscriptions) {
    const session = sessionWith(broker);
    for (const name of subscriptions) unaryOn(session, PeekSubscription, { name, pageSize: 1000 });
  },
  'REST pulls'(broker, subscriptions) {
    for (const subscription of subscriptions) {
      const path = `/subscriptions/${subscription.split('/').at(-1)}:pull`;
      connectRaw(broker).send(post(path, '{"maxMessages": 1000}')).socket.pause();
    }
  },
};

// It opens its windows wide, so that only the socket holds the daemon back.
function sessionThatNeverReads(broker) {
  const socket = connectTo(broker.address)
    .pause()
    .on('error', () => {});
  broker.scope.own({ close: () => socket.destroy() });
  const session = sessionWith(broker, {
    settings: { initialWindowSize: 1 << 30 },
    createConnection: () =>
      new Duplex({ read() {}, write: (bytes, _, done) => socket.write(bytes, () => done()) }),
  });
  session.setLocalWindowSize(1 << 30);
  return session;
}

const DEAF = sized({ full: 2000, usual: 400 });

for (const [kind, start] of Object.entries(DEAF_CLIENTS)) {
  memoryTest(`${counted(DEAF)} unread ${kind} starve nobody`, async ({ broker, api, scope }) => {
    const { topic, subscription: working } = await api.addQueue();
    await api.publish(topic, ['tea']);
    await consume(api, working, ['tea']);
    const newcomer = await api.addSubscription('newcomer', topic);
    const subscriptions = await addSubscriptions(api, topic, DEAF);
    await fill(broker, topic);
    start(broker, subscriptions);
    await sleep(1000); // For them to take what they can.

    for (const [who, subscription] of Object.entries({ working, newcomer })) {
      const { seconds } = await timed(() =>
        drainByStream(broker, subscription, BACKLOG_MIB * MESSAGES_PER_MIB),
      );
      scope.note(`a ${who} subscriber drained ${BACKLOG_MIB} MiB in ${seconds.toFixed(1)} s`);
    }
  });
}

memoryTest(
  'what a stream had not been sent goes to another when it ends',
  async ({ broker, api }) => {
    const { topic, subscription } = await api.addQueue();
    const data = randomBytes(MIB);
    await api.publish(topic, [data]);
    const deaf = startStream(sessionWith(broker), subscription);
    await until('a lease', async () => (await totalOf(api, 'outstandingMessages')) === 1);
    deaf.close(constants.NGHTTP2_CANCEL);

    const [{ message }] = await api.pullAll(subscription, 1);
    assert.ok(data.equals(message.data));
  },
);

memoryTest('calls whose answers are never read give way to acks', async ({ broker, api }) => {
  const { topic, subscription } = await api.addQueue();
  await api.publish(topic, ['tea']);
  const received = await api.pullAll(subscription, 1);
  const session = sessionWith(broker, { settings: { initialWindowSize: 0 } });
  await once(session, 'localSettings');
  const calls = range(24 * BUDGET_MIB).map(() =>
    unaryOn(session, PUBLISHER.methods.GetTopic, { topic }),
  );
  const answers = await Promise.all(calls.map((call) => once(call, 'response')));
  assert.ok(answers.some(([headers]) => /overloaded/.test(headers['grpc-message'])));

  await until('an ack to pass', () => api.ack(subscription, received).catch(() => false));
});

// With every second message filtered out, each lease is a run of its own.
const HOARDERS = 10;
const HOARDED = sized({ full: 2_000_000, usual: 300_000 });

memoryTest(
  `${HOARDERS} subscribers that read ${counted(HOARDED)} messages each and never ack stop no other`,
  async ({ broker, api, scope }) => {
    const topic = await api.addTopic('hoard');
    const subscriptions = await addSubscriptions(api, topic, HOARDERS, { filter: 'attributes:a' });
    const request = framedPublish(
      topic,
      range(1000).map((index) => tagged('x', index % 2 ? { a: '' } : {})),
    );
    await publishInBulk(broker, HOARDED / 500, () => request);
    const session = sessionWith(broker);
    for (const subscription of subscriptions) startStream(session, subscription).resume();
    const outstanding = () => totalOf(api, 'outstandingMessages');
    const held = await levelOf('the leases', outstanding);
    scope.note(`they hold ${counted(held)} leases`);
    assert.ok(held < HOARDERS * HOARDED);

    const calm = await api.addQueue('calm');
    await api.publish(calm.topic, numbered(20_000));
    await drainByStream(broker, calm.subscription, 20_000);

    // The largest messages still pass, and fill the store's part too.
    const largest = framedPublish(calm.topic, [{ data: randomBytes(10_000_000) }]);
    const count = BUDGET_MIB / 16;
    const large = await api.addSubscription('large', calm.topic);
    await Promise.all([
      publishInBulk(broker, count, () => largest, 1),
      drainByStream(broker, large, count),
    ]);

    // One that is read back from the store is more than the cache has a right to.
    assert.equal((await api.pull(calm.subscription, { maxMessages: 1 })).length, 1);

    // The memory of one goes to the others.
    await api.rpc.DeleteSubscription({ subscription: subscriptions[0] });
    await until('the others to get more', async () => (await outstanding()) > 0.95 * held);
  },
  { skip: SANITIZED && 'a million leases take minutes under a sanitizer' },
);

memoryTest('pushes that are never answered stay inside the budget', async ({ api, scope }) => {
  const endpoint = await startEndpoint(scope, keepWaiting);
  const topic = await api.addTopic('orders');
  await addSubscriptions(api, topic, BUDGET_MIB / 4, pushingTo(endpoint));
  await api.publish(topic, Array(4).fill(randomBytes(2 * MIB)));
  const pushes = await levelOf('the pushes', () => endpoint.pushes.length);

  endpoint.handle = (push) => push.answer();
  for (const push of endpoint.pushes.slice(0, pushes)) push.answer();
  await endpoint.receive(2 * pushes);
});
