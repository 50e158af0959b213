// tidings.v1.Publisher: numbered requests that are stored once, however often they are sent.
import assert from 'node:assert/strict';

import { topicName } from './support/api.js';
import { brokerTest } from './support/broker.js';
import { streamRequests } from './support/extensions.js';
import { expectInOrder, expectTexts, keyed, ORDERED, tagged } from './support/features.js';
import { textOf } from './support/messages.js';

function producerTest(name, body, subscriptionFields) {
  brokerTest(name, async ({ broker, api }) => {
    const { topic, subscription } = await api.addQueue('orders', subscriptionFields);
    const send = (...requests) => streamRequests(api, topic, requests);
    await body({ broker, api, topic, subscription, send });
  });
}

producerTest(
  'a request that is sent again gets its first ids, after a crash too',
  async ({ broker, api, subscription, send }) => {
    const requests = [
      [1, ['a', 'b']],
      [2, ['c']],
    ];
    const first = await send(...requests);
    assert.equal(first.code, 'OK');
    assert.deepEqual((await send(...requests)).ids, first.ids);
    await broker.crashAndRestart();
    const resumed = await send(...requests, [3, ['d']]);
    assert.deepEqual(resumed.ids.slice(0, 2), first.ids);

    const received = await expectInOrder(api, subscription, ['a', 'b', 'c', 'd']);
    assert.deepEqual(
      received.map(({ message }) => Number(message.messageId)),
      resumed.ids.flat(),
    );
  },
);

producerTest('producers count apart', async ({ api, topic, subscription }) => {
  await streamRequests(api, topic, [[1, ['a']]], 'one');
  await streamRequests(api, topic, [[1, ['b']]], 'another');
  await expectTexts(api, subscription, ['a', 'b']);
});

producerTest(
  'nothing is stored after a request that fails, until that is given up',
  async ({ api, subscription, send }) => {
    const failed = await send([1, ['a']], [2, ['b', '']], [3, ['c']]);
    assert.deepEqual([failed.code, failed.ids.length], ['INVALID_ARGUMENT', 1]);
    assert.match(failed.details, /messages\[1\] is empty/);
    assert.equal((await send([3, ['c']], [4, ['d']])).code, 'ABORTED');
    await expectTexts(api, subscription, ['a']);

    const skipping = { settled: 2 };
    const resumed = await send([3, ['c'], skipping], [4, [], skipping], [5, ['e'], skipping]);
    assert.deepEqual(
      resumed.ids.map((ids) => ids.length),
      [1, 0, 1],
    );
    assert.equal((await send([2, ['late copy']])).code, 'ABORTED');
    await expectTexts(api, subscription, ['c', 'e']);
  },
);

producerTest('a farewell forgets the producer', async ({ broker, api, subscription, send }) => {
  await send([1, ['a']], [0, [], { farewell: true }]);
  await broker.crashAndRestart();
  await send([1, ['b']]);
  await expectTexts(api, subscription, ['a', 'b']);
});

producerTest(
  'keys that share a request wait only for themselves',
  async ({ api, subscription, send }) => {
    await send([1, [...keyed('x', ['x1']), ...keyed('y', ['y1']), ...keyed('x', ['x2'])]]);
    const pullOne = () => api.pull(subscription, { maxMessages: 1 });
    const x1 = await pullOne();
    assert.deepEqual([...x1, ...(await api.pullNow(subscription))].map(textOf), ['x1', 'y1']);
    await api.ack(subscription, x1);
    await expectTexts(api, subscription, ['x2']);
  },
  ORDERED,
);

producerTest('de-duplicated ids are repeated as they were given', async ({ send }) => {
  const once = tagged('once', { 'tidings-dedup-id': 'id' });
  const request = [1, [once, 'other', once]];
  const [ids] = (await send(request)).ids;
  assert.deepEqual(ids, [ids[0], ids[0] + 1, ids[0]]);
  assert.deepEqual((await send(request)).ids, [ids]);
});

producerTest('a malformed number is refused', async ({ api, topic, send }) => {
  const refusals = [
    await send([0, ['a']]),
    await send([65, ['a']]),
    await send([1, ['a'], { farewell: true }]),
    await streamRequests(api, topic, [[1, ['a']]], ''),
    await streamRequests(api, topic, [[1, ['a']]], 'p'.repeat(65)),
  ];
  for (const { code } of refusals) assert.equal(code, 'INVALID_ARGUMENT');
  assert.equal((await streamRequests(api, topicName('none'), [[1, ['a']]])).code, 'NOT_FOUND');
});
