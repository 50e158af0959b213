// The guarantees as a user of one of Google's high-level clients sees them, in any language.
//
// `connect(broker, queue, handle)` starts a client on a topic and a subscription. The client has
// publish(key, text) and close(), and calls `handle` with each delivery: { key, text, attempt,
// ack(), nack() }. All these functions return promises; all but close() resolve to 'OK' or to the
// client's name for the failure.
import assert from 'node:assert/strict';

import { brokerTest } from './broker.js';
import {
  addQueueWithDeadLetters,
  EXACTLY_ONCE,
  expectNothing,
  expectTexts,
  ORDERED,
  rewind,
} from './features.js';
import { numbered } from './messages.js';
import { until } from './waiting.js';

const textsOf = (deliveries) => deliveries.map(({ text }) => text);
const assertAllOk = async (outcomes) =>
  assert.deepEqual(new Set(await Promise.all(outcomes)), new Set(['OK']));

// Starts a client, and records its deliveries and what `settle` returns for each.
function record(connect, broker, queue, settle) {
  const deliveries = [];
  const outcomes = [];
  const client = broker.scope.own(
    connect(broker, queue, (delivery) => {
      deliveries.push(delivery);
      outcomes.push(settle(delivery));
    }),
  );
  return {
    client,
    deliveries,
    outcomes,
    receive: (count) =>
      until(
        () => `delivery ${count}, after ${textsOf(deliveries).slice(-20)}`,
        () => deliveries.length >= count,
      ),
    publish: (key, texts) => assertAllOk(texts.map((text) => client.publish(key, text))),
  };
}

export function testGuaranteesThrough(name, connect) {
  for (const [mode, fields] of [
    ['at least once', ORDERED],
    ['exactly once', { ...ORDERED, ...EXACTLY_ONCE }],
  ]) {
    brokerTest(`${name} gets each key in order, ${mode}`, async ({ broker, api }) => {
      const queue = await api.addQueue('orders', fields);
      const user = record(connect, broker, queue, ({ ack }) => ack());
      const keys = numbered(10, 'key');
      const textsFor = (key) => numbered(10, `${key}-`);
      await Promise.all(keys.map((key) => user.publish(key, textsFor(key))));

      await user.receive(100);
      await assertAllOk(user.outcomes);
      await user.client.close();
      for (const key of keys) {
        const ofKey = user.deliveries.filter((delivery) => delivery.key === key);
        assert.deepEqual(textsOf(ofKey), textsFor(key));
      }
      await broker.crashAndRestart();
      await rewind(api, queue.subscription); // Ends any lease that hides an unacked message.
      await expectNothing(api, queue.subscription);
    });

    brokerTest(
      `${name} gets a key again after its dead letter, ${mode}`,
      async ({ broker, api }) => {
        const queue = await addQueueWithDeadLetters(api, fields);
        const user = record(connect, broker, queue, (delivery) =>
          delivery.text === 'poison' ? delivery.nack() : delivery.ack(),
        );
        await user.publish('key', ['poison']);
        await expectTexts(api, queue.dead.subscription, ['poison']);
        await user.publish('key', ['next']);

        await user.receive(6);
        await assertAllOk(user.outcomes);
        assert.deepEqual(
          user.deliveries.map(({ text, attempt }) => `${text} ${attempt}`),
          ['poison 1', 'poison 2', 'poison 3', 'poison 4', 'poison 5', 'next 1'],
        );
      },
    );
  }

  brokerTest(`${name} gets a key's later messages again after a nack`, async ({ broker, api }) => {
    const queue = await api.addQueue('orders', ORDERED);
    let nacked = false;
    const user = record(connect, broker, queue, (delivery) => {
      if (delivery.text !== 'b' || nacked) return delivery.ack();
      nacked = true;
      return delivery.nack();
    });
    await user.publish('key', ['a', 'b', 'c', 'd']);

    // Whether c and d also reach the handler before the second b is the client's choice.
    const heard = () => textsOf(user.deliveries).join('');
    await until(
      () => `b, c and d again, after ${heard()}`,
      () => /^ab(c|cd)?bcd$/.test(heard()),
    );
    await assertAllOk(user.outcomes);
  });
}

// For a client that reports the result of an ack. `invalid` is its name for a refused id.
export function testAckResultsThrough(name, connect, invalid) {
  brokerTest(`${name} learns which of two acks counted`, async ({ broker, api }) => {
    const queue = await api.addQueue('orders', EXACTLY_ONCE);
    const user = record(connect, broker, queue, () => {});
    await api.publish(queue.topic, ['tea']);
    await user.receive(1);
    await rewind(api, queue.subscription); // Ends the lease, which the client would keep extending.
    await user.receive(2);

    const [stale, current] = user.deliveries;
    assert.equal(await stale.ack(), invalid);
    assert.equal(await current.ack(), 'OK');
  });

  brokerTest(`${name} acks across kill -9 what it got before`, async ({ broker, api }) => {
    const queue = await api.addQueue('orders', EXACTLY_ONCE);
    const user = record(connect, broker, queue, () => {});
    await api.publish(queue.topic, ['before']);
    await user.receive(1);
    await broker.crashAndRestart();
    await user.publish('key', ['after']);

    await user.receive(2);
    await assertAllOk(user.deliveries.map((delivery) => delivery.ack()));
    assert.deepEqual(textsOf(user.deliveries), ['before', 'after']);
  });
}
