// Brokers of one cluster whose keyrings differ for a while.
import assert from 'node:assert/strict';
import fs from 'node:fs';

import { clusterTests } from './support/cluster.js';
import { keyName, Keyring } from './support/keyring.js';
import { until } from './support/waiting.js';

const clusterTest = clusterTests();

const jwksOf = async ({ address }) => {
  const response = await fetch(`http://${address}/.well-known/jwks.json`);
  return response.ok && response.text();
};

clusterTest(
  'a broker that starts with an outdated keyring does not replace the key that signs push tokens',
  async ({ cluster, scope }) => {
    const keyring = new Keyring(scope);
    const outdated = `${keyring.file}.old`;
    await keyring.run('create', keyName('main'), '--default');
    fs.copyFileSync(keyring.file, outdated);
    await keyring.run('rotate', keyName('main'));
    const keys = await jwksOf(await cluster.add({ flags: keyring.flags }));

    const late = await cluster.add({ flags: ['--keyring', outdated] });
    assert.equal(await jwksOf(late), false);

    fs.copyFileSync(keyring.file, outdated);
    assert.equal(await until('its keys', () => jwksOf(late)), keys);
  },
  { size: 0 },
);
