// A cluster whose database goes back to an earlier time.
import assert from 'node:assert/strict';

import { Cluster, clusterTests } from './support/cluster.js';
import { textsOf } from './support/messages.js';

const clusterTest = clusterTests();

clusterTest(
  'after a restore, no id is given out again, and an old ack id takes no new message',
  async ({ cluster, postgres, scope }) => {
    const [original] = cluster.brokers;
    const { topic, subscription } = await original.api.addQueue();
    await cluster.stop(original);
    const database = new URL(cluster.store).pathname.slice(1);
    await postgres.sql(`CREATE DATABASE backup TEMPLATE ${database} OWNER tidings`);

    await original.start();
    await original.api.publish(topic, ['lost']);
    const lost = await original.api.pull(subscription);
    await cluster.stop(original);

    const restored = await Cluster.start(scope, { store: postgres.connection('backup'), size: 1 });
    const [{ api }] = restored.brokers;
    await api.publish(topic, ['new']);
    await api.ack(subscription, lost);
    const received = await api.pullAll(subscription, 1);
    assert.deepEqual(textsOf(received), ['new']);
    assert.ok(BigInt(received[0].message.messageId) > BigInt(lost[0].message.messageId));
  },
  { size: 1 },
);
