// That the suite really meets a cluster under INTEROP_CLUSTER=1.
import assert from 'node:assert/strict';

import { brokerTest } from '../support/broker.js';
import { CLUSTER } from '../support/cluster.js';
import { range } from '../support/messages.js';

const statusBy = (api) => api.call(CLUSTER.methods.GetClusterStatus, { withTopics: true });

brokerTest("a test's first topics belong to other brokers than its own", async ({ api }) => {
  const topics = [await api.addTopic('first'), await api.addTopic('second')];
  const { brokers, answeredBy } = await statusBy(api);
  assert.deepEqual(
    brokers.map((broker) => [broker.id === answeredBy, broker.topics]),
    [
      [false, [topics[0]]],
      [false, [topics[1]]],
      [true, []],
    ],
  );
});

brokerTest('its connections spread, and a restart replaces all three', async ({ broker, api }) => {
  const apis = [api, ...range(2).map(() => broker.connect())];
  const ids = async () => (await Promise.all(apis.map(statusBy))).map((it) => it.answeredBy);
  const before = await ids();
  await broker.crashAndRestart();
  for (const each of apis) each.reconnect();
  assert.equal(new Set([...before, ...(await ids())]).size, 6);
});
