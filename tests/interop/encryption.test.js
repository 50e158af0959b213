// What an encrypted topic leaves on disk.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import path from 'node:path';

import { BACKUPS_ON_REQUEST, createBackup } from '../crash/support/operator.js';
import { ALL, streamRequests } from './support/extensions.js';
import {
  consume,
  deadLettersTo,
  expectTexts,
  failAttempts,
  ORDERED,
  tagged,
  updateTopic,
} from './support/features.js';
import { assertPreconditionFails, keyName, keyringTest } from './support/keyring.js';
import { numbered } from './support/messages.js';
import { runTidingsd } from './support/secured.js';
import { filesHolding, isStored, placesHolding, storedOf } from './support/stored.js';
import { until } from './support/waiting.js';

const newMarker = () => randomBytes(16).toString('hex');

// A message with the marker in each of its parts.
const marked = (marker, text = marker) => ({
  data: Buffer.from(text),
  attributes: { [marker]: marker, 'tidings-dedup-id': text },
  orderingKey: marker,
});

keyringTest('no part of a message reaches the disk, however it came', async (context) => {
  const { api, broker, restart, addKeyedQueue } = context;
  const marker = newMarker();
  const texts = numbered(4, marker);
  const queues = [
    await addKeyedQueue('by-default', undefined, ORDERED),
    await addKeyedQueue('by-name', 'red', { filter: 'attributes:tidings-dedup-id' }),
  ];
  for (const { topic } of queues) {
    const [alone, ...others] = texts.map((text) => marked(marker, text));
    await api.publish(topic, [alone]);
    await Promise.all(others.slice(0, 2).map((other) => api.publish(topic, [alone, other])));
    assert.equal((await streamRequests(api, topic, [[1, others]])).code, 'OK');
  }
  assert.deepEqual(await placesHolding(broker, marker), []);

  await restart();
  for (const { subscription } of queues) {
    const [{ message }] = await expectTexts(api, subscription, texts);
    assert.equal(message.attributes[marker], marker);
    assert.equal(message.orderingKey, marker);
  }
  assert.deepEqual(await placesHolding(broker, marker), []);
});

keyringTest(
  "a topic's key covers only what is published while it is set",
  async ({ api, broker, keyring, restart }) => {
    const { topic, subscription } = await api.addQueue();
    const [before, red, rotated, blue, after] = Array.from({ length: 5 }, newMarker);
    const useKey = (id) => updateTopic(api, topic, { kmsKeyName: id && keyName(id) });
    await api.publish(topic, [before]);
    await useKey('red');
    await api.publish(topic, [red]);
    await keyring.edit('rotate', 'red');
    await api.publish(topic, [rotated]);
    await useKey('blue');
    await api.publish(topic, [blue]);
    await useKey(undefined);
    await api.publish(topic, [after]);

    const all = [before, red, rotated, blue, after];
    const readable = await storedOf(broker, all);
    assert.deepEqual(readable, [before, after]);
    await restart();
    await consume(api, subscription, all);

    // Once its messages are gone, a key is no longer needed.
    await keyring.edit('disable', 'red');
    await until('the topic to resume', () => api.publish(topic, ['tea']).catch(() => false));
    await restart([]);
    await expectTexts(api, subscription, ['tea']);
  },
  { hasDefault: false },
);

for (const deadKey of ['blue', undefined]) {
  keyringTest(
    `dead letters stay encrypted in a topic with ${deadKey ? 'another' : 'no'} key, and back`,
    async ({ api, broker, keyring, operator, restart, addKeyedQueue }) => {
      const dead = await addKeyedQueue('dead', deadKey);
      const { topic, subscription } = await addKeyedQueue(
        'orders',
        'red',
        deadLettersTo(dead.topic),
      );
      const marker = newMarker();
      const [failed, moved] = numbered(2, marker);
      await api.publish(topic, [marked(marker, failed)]);
      await failAttempts(api, subscription, [failed]);
      await expectTexts(api, dead.subscription, [failed]);
      await api.publish(topic, [marked(marker, moved)]);
      await operator.DeadLetterMessages({ subscription, choice: ALL });

      await keyring.edit('disable', deadKey ?? 'red');
      await assertPreconditionFails(keyName(deadKey ?? 'red'), {
        pull: () => api.pullNow(dead.subscription),
      });
      await keyring.edit('enable', deadKey ?? 'red');
      await updateTopic(api, topic, { kmsKeyName: undefined });
      await restart();
      const redriven = await operator.Redrive({ subscription: dead.subscription, choice: ALL });
      assert.equal(redriven.messages, 2);
      await expectTexts(api, subscription, [failed, moved]);
      assert.deepEqual(await placesHolding(broker, marker), []);
    },
    { hasDefault: false },
  );
}

keyringTest("copies keep their topic's key where only the default applies", async (context) => {
  const { api, keyring, operator, addKeyedQueue } = context;
  const dead = await addKeyedQueue('dead');
  const { topic, subscription } = await addKeyedQueue('orders', 'red', deadLettersTo(dead.topic));
  await api.publish(topic, ['tea']);
  await updateTopic(api, topic, { kmsKeyName: undefined });
  await api.publish(topic, ['under the default key']);
  await operator.DeadLetterMessages({ subscription, choice: ALL });
  await keyring.edit('disable', 'red');
  await assertPreconditionFails(keyName('red'), { pull: () => api.pullNow(dead.subscription) });
  await until('the source to need it no more', () => api.pullNow(subscription).catch(() => false));

  await keyring.edit('enable', 'red');
  await operator.Redrive({ subscription: dead.subscription, choice: ALL });
  await keyring.edit('disable', 'red');
  await assertPreconditionFails(keyName('red'), { pull: () => api.pullNow(subscription) });
  await keyring.edit('enable', 'red');
  await expectTexts(api, subscription, ['tea', 'under the default key']);
});

keyringTest(
  'the key that signs push tokens is sealed with the default key',
  async ({ broker, keyring, restart }) => {
    const fetchKeys = () => fetch(`http://${broker.address}/.well-known/jwks.json`);
    const modulus = async () => (await (await fetchKeys()).json()).keys[0].n;
    const isOnDisk = (n) => isStored(broker, Buffer.from(n, 'base64url'));
    const fromBefore = await modulus();
    assert.ok(await isOnDisk(fromBefore));

    await keyring.edit('default', 'red');
    await keyring.edit('disable', 'red');
    await restart();
    assert.equal((await fetchKeys()).status, 400);
    await keyring.edit('enable', 'red');
    assert.equal(await modulus(), fromBefore);

    // A keyring that is lost for good costs a new signing key.
    keyring.flags = ['--keyring', `${keyring.file}.new`];
    await keyring.run('create', keyName('red'), '--default');
    await restart();
    const fresh = await modulus();
    assert.notEqual(fresh, fromBefore);
    assert.ok(!(await isOnDisk(fresh)));
    await restart();
    assert.equal(await modulus(), fresh);
  },
  { hasDefault: false },
);

keyringTest(
  'a backup stays encrypted, and its restore says which keys are missing',
  async ({ api, broker, scope, keyring, addKeyedQueue }) => {
    const marker = newMarker();
    const byDefault = await addKeyedQueue('by-default');
    const byName = await addKeyedQueue('by-name', 'red');
    await addKeyedQueue('empty', 'blue');
    const texts = numbered(2, marker);
    for (const { topic } of [byDefault, byName])
      await api.publish(
        topic,
        texts.map((text) => marked(marker, text)),
      );
    await createBackup(api);
    await broker.daemon.stop();
    for (const folder of [broker.dataDir, path.join(scope.folder, 'backups')]) {
      assert.deepEqual(filesHolding(folder, marker), []);
      assert.notDeepEqual(filesHolding(folder, 'by-default'), []);
    }

    const restore = (into, ...flags) =>
      runTidingsd(scope, 'restore', ...BACKUPS_ON_REQUEST, '--data-dir', into, ...flags);
    const report = await restore('bare');
    assert.match(report, /no --keyring was given/);
    assert.match(report, /cryptoKeys\/main.*the default/);
    assert.match(report, /version 1 of .*cryptoKeys\/main.*to read .*topics\/by-default/);
    assert.match(report, /version 1 of .*cryptoKeys\/red.*to read .*topics\/by-name/);
    assert.match(report, /cryptoKeys\/blue.*named by .*topics\/empty/);
    assert.doesNotMatch(await restore('restored', ...keyring.flags), /missing/);

    await runTidingsd(scope, 'repair', '--data-dir', 'restored', '--into', 'repaired');
    assert.match(await runTidingsd(scope, 'check', '--data-dir', 'repaired'), /cryptoKeys\/red/);
    for (const folder of ['bare', 'repaired']) {
      await broker.start(['--data-dir', folder, ...keyring.flags]);
      for (const { subscription } of [byDefault, byName])
        await expectTexts(api, subscription, texts);
      await broker.daemon.stop();
    }
  },
  { flags: BACKUPS_ON_REQUEST },
);

keyringTest(
  'the hashes of ordering keys and de-duplication ids are hidden too',
  async ({ api, broker, addKeyedQueue }) => {
    // XXH3 of "ann" and of "order-7", as an index and a state key hold them.
    const hashes = ['c862bd4c48892c48', '559a54927d0be7dff7ad37c0ce664fea'].map((hex) =>
      Buffer.from(hex, 'hex'),
    );
    const message = { ...tagged('tea', { 'tidings-dedup-id': 'order-7' }), orderingKey: 'ann' };
    const onDiskAfterUsing = async (id, key) => {
      await api.publish((await addKeyedQueue(id, key)).topic, ['no key', message], 1);
      return Promise.all(hashes.map((hash) => isStored(broker, hash)));
    };
    assert.deepEqual(await onDiskAfterUsing('sealed', 'red'), [false, false]);
    assert.deepEqual(await onDiskAfterUsing('plain'), [true, true]);
  },
  { hasDefault: false },
);
