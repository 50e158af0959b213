// Brokers with a keyring.
import assert from 'node:assert/strict';
import path from 'node:path';

import { topicName } from './api.js';
import { operatorTest } from './extensions.js';
import { runTidingsd } from './secured.js';
import { until } from './waiting.js';

export const keyName = (id) => `projects/shop/locations/global/keyRings/ring/cryptoKeys/${id}`;

export class Keyring {
  constructor(scope, broker) {
    Object.assign(this, { scope, broker, file: path.join(scope.folder, 'keyring.yaml') });
    this.flags = ['--keyring', this.file];
  }

  // Runs `tidingsd keys`, and returns what it printed.
  run(...words) {
    return runTidingsd(this.scope, 'keys', ...words, ...this.flags);
  }

  // Does `change`, and waits for the broker to log `pattern` once more.
  async afterChange(change, pattern = /Reloaded the keyring/g) {
    const counts = () =>
      this.broker.daemon.processes.map(({ stderr }) => stderr.match(pattern)?.length ?? 0);
    const before = counts();
    await change();
    await until(`${pattern} in the log`, () => counts().every((count, i) => count > before[i]));
  }

  // Runs `tidingsd keys`, and waits for the broker to follow.
  edit(...words) {
    return this.afterChange(() => this.run(...words));
  }
}

// An operatorTest whose broker has the keys `red` and `blue`, and `main` as its default unless
// `hasDefault` is false. Its body is also given `keyring`, `restart` and `addKeyedQueue`.
export function keyringTest(name, body, { hasDefault = true, flags = [] } = {}) {
  operatorTest(name, async (context) => {
    const { api, broker, scope } = context;
    const keyring = new Keyring(scope, broker);
    for (const id of ['red', 'blue']) await keyring.run('create', keyName(id));
    if (hasDefault) await keyring.run('create', keyName('main'), '--default');
    const restart = async (own = [...keyring.flags, ...flags]) => {
      await broker.daemon.kill();
      await broker.start(own);
    };
    const addKeyedQueue = async (id, key, subscriptionFields) => {
      const topic = topicName(id);
      await api.rpc.CreateTopic({ name: topic, kmsKeyName: key && keyName(key) });
      return { topic, subscription: await api.addSubscription(id, topic, subscriptionFields) };
    };
    await restart();
    await body({ ...context, keyring, restart, addKeyedQueue });
  });
}

// Each of { description: call } must end with FAILED_PRECONDITION, saying `words`.
export async function assertPreconditionFails(words, calls) {
  const FAILED_PRECONDITION = 9;
  for (const [description, call] of Object.entries(calls)) {
    await assert.rejects(
      call,
      ({ code, details }) => code === FAILED_PRECONDITION && details.includes(words),
      description,
    );
  }
}
