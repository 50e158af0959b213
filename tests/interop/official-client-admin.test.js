// Google's client for schemas and IAM over gRPC, and for everything but streams over REST.
import assert from 'node:assert/strict';

import { v1 } from '@google-cloud/pubsub';
import grpc from '@grpc/grpc-js';

import { PROJECT, subscriptionName, topicName } from './support/api.js';
import { brokerTest } from './support/broker.js';
import { snapshotName } from './support/features.js';
import { officialClient, officialRestClient } from './support/official-client.js';
import {
  AVRO_ORDER,
  AVRO_ORDER_WITH_NOTE,
  JSON_ORDER,
  schemaName,
  schemaOf,
} from './support/schemas.js';

const DEV = { dev: true };
const project = `projects/${PROJECT}`;
const bindings = [{ role: 'roles/pubsub.viewer', members: ['user:ann@example.com'] }];

brokerTest(
  'the official client uses schemas and IAM over gRPC',
  async ({ broker }) => {
    const client = officialClient(broker);
    const schema = await client.createSchema('order', 'AVRO', AVRO_ORDER);
    assert.equal((await schema.get()).definition, AVRO_ORDER);
    const schemaSettings = { schema: await schema.getName(), encoding: 'JSON' };
    const [topic] = await client.createTopic({ name: 'orders', schemaSettings });
    assert.match(await topic.publishMessage({ data: Buffer.from(JSON_ORDER) }), /^\d+$/);
    await assert.rejects(topic.publishMessage({ json: {} }), {
      code: grpc.status.INVALID_ARGUMENT,
      details: /^Invalid data in message/,
    });

    await topic.iam.setPolicy({ bindings });
    assert.deepEqual((await topic.iam.getPolicy())[0].bindings[0].members, bindings[0].members);
    const [held] = await topic.iam.testPermissions(['pubsub.topics.publish']);
    assert.deepEqual(held, { 'pubsub.topics.publish': true });
  },
  DEV,
);

brokerTest(
  'the official client publishes and pulls over REST',
  async ({ broker }) => {
    const publisher = officialRestClient(broker, v1.PublisherClient);
    const subscriber = officialRestClient(broker, v1.SubscriberClient);
    const [topic, subscription] = [topicName('a+b%c'), subscriptionName('billing')];
    await publisher.createTopic({ name: topic });
    await assert.rejects(publisher.createTopic({ name: topic }), /already exists/);
    await publisher.createTopic({ name: topicName('other') });
    assert.equal((await publisher.listTopics({ project }))[0].length, 2);
    await subscriber.createSubscription({ name: subscription, topic });
    const [updated] = await subscriber.updateSubscription({
      subscription: { name: subscription, retryPolicy: { minimumBackoff: { nanos: 5e8 } } },
      updateMask: { paths: ['retry_policy'] },
    });
    assert.deepEqual([updated.state, updated.retryPolicy.minimumBackoff.nanos], ['ACTIVE', 5e8]);
    await subscriber.createSnapshot({ name: snapshotName('before'), subscription });

    const data = Buffer.from([0xfb, 0xff, 0]);
    await publisher.publish({ topic, messages: [{ data, attributes: { kind: 'thé' } }] });
    for (let round = 0; round < 2; round++) {
      const [{ receivedMessages }] = await subscriber.pull({ subscription, maxMessages: 5 });
      const [{ ackId, message }] = receivedMessages;
      assert.deepEqual([message.data, { ...message.attributes }], [data, { kind: 'thé' }]);
      await subscriber.acknowledge({ subscription, ackIds: [ackId] });
      await subscriber.seek({ subscription, snapshot: snapshotName('before') });
    }
    await publisher.deleteTopic({ topic });
    await assert.rejects(publisher.getTopic({ topic }), /NOT_FOUND/);
  },
  DEV,
);

brokerTest(
  'the official client manages schemas over REST',
  async ({ broker }) => {
    const client = officialRestClient(broker, v1.SchemaServiceClient);
    const name = schemaName('order');
    const [first] = await client.createSchema({
      parent: project,
      schemaId: 'order',
      schema: schemaOf(AVRO_ORDER),
    });
    const [second] = await client.commitSchema({ name, schema: schemaOf(AVRO_ORDER_WITH_NOTE) });
    await client.deleteSchemaRevision({ name: `${name}@${first.revisionId}` });
    const [revisions] = await client.listSchemaRevisions({ name, view: 'FULL' });
    assert.deepEqual(
      revisions.map(({ revisionId, type, definition }) => [revisionId, type, definition]),
      [[second.revisionId, 'AVRO', AVRO_ORDER_WITH_NOTE]],
    );
  },
  DEV,
);
