// The ledger must find each kind of fault. Here they are planted between it and a sound broker.
import assert from 'node:assert/strict';

import { brokerTest } from '../interop/support/broker.js';
import { DeadLetterLedger } from './support/dead-letter-ledger.js';
import { Dice } from './support/dice.js';
import { MessageLedger } from './support/message-ledger.js';

const PUBLISHES = 20;

// `plant(api)` gives the methods that go wrong on the subscription of this kind.
function plantedFault(name, kind, verdict, plant) {
  brokerTest(
    `the ledger finds ${name}`,
    async ({ broker, api }) => {
      const ledger = new MessageLedger('orders', { shared: true });
      await ledger.setUp(api);
      const dice = new Dice(1);
      while (ledger.published < PUBLISHES) await ledger.publish(api, dice);

      const faulty = broker.connect();
      for (const [method, replacement] of Object.entries(plant(api))) {
        faulty[method] = (subscription, ...rest) =>
          subscription.endsWith(`orders-${kind}`)
            ? replacement(subscription, ...rest)
            : api[method](subscription, ...rest);
      }
      await assert.rejects(
        ledger.drain(faulty).then(() => ledger.audit(api)),
        verdict,
      );
    },
    { dev: true },
  );
}

plantedFault('a lost message', 'plain', /has lost the confirmed message/, (api) => ({
  async pull(subscription) {
    const received = await api.pullNow(subscription);
    if (received.length > 0) await api.ack(subscription, received.splice(0, 1));
    return received;
  },
}));

plantedFault('a lost ack', 'plain', /has lost the confirmed ack/, () => ({ ack() {} }));

plantedFault('a changed message', 'plain', /has changed/, (api) => ({
  async pull(subscription) {
    const received = await api.pullNow(subscription);
    received[0].message.data[0]++;
    return received;
  },
}));

plantedFault('a batch out of order', 'ordered', /broke the order/, (api) => ({
  pull: async (subscription) => (await api.pullNow(subscription)).reverse(),
}));

plantedFault('a gap in a key', 'ordered-once', /broke the order/, (api) => ({
  pull: async (subscription) => (await api.pullNow(subscription)).slice(1),
}));

plantedFault('a second delivery within a lease', 'exactly-once', /again within/, (api) => ({
  async pull(subscription) {
    const received = await api.pullNow(subscription);
    await api.nack(subscription, received);
    return [...received, ...(await api.pullNow(subscription))];
  },
}));

plantedFault('a forgotten lease', 'exactly-once', /refused the ack/, (api) => ({
  async ack(subscription, deliveries) {
    await api.nack(subscription, deliveries);
    await api.ack(subscription, deliveries);
  },
}));

brokerTest(
  'the ledger finds a lost dead letter',
  async ({ api }) => {
    const ledger = new DeadLetterLedger();
    await ledger.setUp(api);
    await ledger.publish(api);
    assert.equal(await ledger.audit(api), 1);
    const { subscriptions } = await api.rpc.ListTopicSubscriptions({ topic: ledger.topic });
    await api.ack(subscriptions[0], await api.pullAll(subscriptions[0], 1));
    await assert.rejects(ledger.audit(api), /has lost the confirmed message 0/);
  },
  { dev: true },
);
