// Google's Node client, used as its documentation shows.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';

import { subscriptionName, topicName } from './support/api.js';
import { brokerTest } from './support/broker.js';
import { numbered, textsOf } from './support/messages.js';
import { listen, officialClient, officialV1Clients } from './support/official-client.js';
import { assertStatus } from './support/statuses.js';
import { until } from './support/waiting.js';

const textsHeard = ({ messages }) => messages.map(({ data }) => data.toString()).sort();
const hear = (heard, count) => until(`${count} messages`, () => heard.messages.length >= count);

async function createQueue(broker) {
  const [topic] = await officialClient(broker).createTopic('orders');
  const [subscription] = await topic.createSubscription('billing');
  return { topic, subscription };
}

function publishAll(topic, texts) {
  return Promise.all(texts.map((text) => topic.publishMessage({ data: Buffer.from(text) })));
}

for (const dev of [false, true]) {
  brokerTest(
    `the client publishes, receives and acks${dev ? ' under --dev' : ''}`,
    async ({ broker }) => {
      const { topic, subscription } = await createQueue(broker);
      const heard = listen(broker, subscription);
      const texts = numbered(3000);
      const ids = await publishAll(topic, texts);

      await hear(heard, texts.length);
      assert.deepEqual(textsHeard(heard), texts);
      assert.deepEqual(heard.messages.map(({ id }) => id).sort(), ids.sort());
      assert.deepEqual(heard.errors, []);
    },
    { dev },
  );
}

brokerTest('after kill -9, only what the client did not ack is left', async ({ broker, api }) => {
  const { topic, subscription } = await createQueue(broker);
  const heard = listen(broker, subscription);
  await publishAll(topic, numbered(100, 'acked'));
  await hear(heard, 100);
  await subscription.close(); // Flushes the acks.
  await publishAll(topic, numbered(100, 'waiting'));

  await broker.crashAndRestart();
  assert.deepEqual(textsOf(await api.pullAll(subscription.name, 100)), numbered(100, 'waiting'));
});

brokerTest('a message that the client nacks comes again', async ({ broker }) => {
  const { topic, subscription } = await createQueue(broker);
  const heard = listen(broker, subscription, () => {});
  const id = await topic.publishMessage({ json: { cups: 2 }, attributes: { kind: 'tea' } });
  await hear(heard, 1);
  heard.messages[0].nack();
  await hear(heard, 2);

  const again = heard.messages[1];
  again.ack();
  assert.deepEqual(
    [again.id, JSON.parse(again.data), again.attributes],
    [id, { cups: 2 }, { kind: 'tea' }],
  );
});

for (const ending of ['stop', 'kill']) {
  brokerTest(`a running client carries on after a ${ending} and a restart`, async ({ broker }) => {
    const { topic, subscription } = await createQueue(broker);
    const heard = listen(broker, subscription);
    await publishAll(topic, ['before']);
    await hear(heard, 1);

    await broker.daemon[ending]();
    await broker.start();
    await publishAll(topic, ['after']);
    await until('the new message', () => textsHeard(heard).includes('after'));
    assert.deepEqual(heard.errors, []);
  });
}

brokerTest('the client sends 10 MB, and is refused more without retrying', async ({ broker }) => {
  const { topic, subscription } = await createQueue(broker);
  const heard = listen(broker, subscription);
  const data = randomBytes(10_000_000);
  await topic.publishMessage({ data });
  await hear(heard, 1);
  assert.ok(data.equals(heard.messages[0].data));

  await assertStatus('INVALID_ARGUMENT', () =>
    topic.publishMessage({ data: Buffer.alloc(12_000_000) }),
  );
});

brokerTest('the client checks, auto-creates, updates, lists and deletes', async ({ broker }) => {
  const client = officialClient(broker);
  const topic = client.topic('orders');
  assert.deepEqual(await topic.exists(), [false]);
  await topic.get({ autoCreate: true });
  await topic.setMetadata({ labels: { team: 'billing' } });
  assert.deepEqual((await topic.getMetadata())[0].labels, { team: 'billing' });

  const [subscription] = await topic.subscription('billing').get({ autoCreate: true });
  await subscription.setMetadata({ ackDeadlineSeconds: 42 });
  assert.equal((await subscription.getMetadata())[0].ackDeadlineSeconds, 42);

  const namesOf = ([resources]) => resources.map(({ name }) => name);
  assert.deepEqual(namesOf(await client.getTopics()), [topicName('orders')]);
  assert.deepEqual(namesOf(await client.getSubscriptions()), [subscriptionName('billing')]);
  assert.deepEqual(namesOf(await topic.getSubscriptions()), [subscriptionName('billing')]);

  await subscription.delete();
  await topic.delete();
  assert.deepEqual([await subscription.exists(), await topic.exists()], [[false], [false]]);
});

brokerTest('the v1 clients page, publish, pull, nack and ack', async ({ broker }) => {
  const { publisher, subscriber } = await officialV1Clients(broker);
  const topics = numbered(5).map((id) => topicName(id));
  for (const name of topics) await publisher.createTopic({ name });
  const listed = [];
  const pages = publisher.listTopicsAsync(
    { project: 'projects/shop', pageSize: 2 },
    { autoPaginate: false },
  );
  for await (const { name } of pages) listed.push(name);
  assert.deepEqual(listed, topics);

  const [topic] = topics;
  const subscription = subscriptionName('billing');
  await subscriber.createSubscription({ name: subscription, topic });
  async function pullOne() {
    const [{ receivedMessages }] = await subscriber.pull({ subscription, maxMessages: 1 });
    return { texts: textsOf(receivedMessages), ackIds: [receivedMessages[0].ackId] };
  }
  await publisher.publish({ topic, messages: [{ data: Buffer.from('tea') }] });
  const { ackIds } = await pullOne();
  await subscriber.modifyAckDeadline({ subscription, ackIds, ackDeadlineSeconds: 0 });
  const again = await pullOne();
  assert.deepEqual(again.texts, ['tea']);
  await subscriber.acknowledge({ subscription, ackIds: again.ackIds });
});
