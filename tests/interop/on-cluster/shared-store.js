// What stands in for a data directory: a database and a prefix in the servers that run.js started.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { promisify } from 'node:util';

import { S3Client, secretOf } from '../other-clients/object-store.js';
import { until } from '../support/waiting.js';

export const BUCKET = 'cluster';
const { INTEROP_POSTGRES: SERVER, INTEROP_S3_HOST: S3_HOST } = process.env;

async function psql(url, query) {
  const flags = ['-XqAt', '--command', query, url];
  return (await promisify(execFile)('psql', flags, { maxBuffer: Infinity })).stdout.trim();
}

export class SharedStore {
  name = `test_${randomBytes(6).toString('hex')}`;
  environment = { AWS_ACCESS_KEY_ID: 'writer', AWS_SECRET_ACCESS_KEY: secretOf('writer') };
  #objects = new S3Client(S3_HOST);
  #created;

  constructor() {
    assert.ok(SERVER && S3_HOST, 'INTEROP_CLUSTER needs its servers: use scripts/test-cluster');
    this.url = Object.assign(new URL(SERVER), { pathname: this.name }).href;
    const objects = `s3://${BUCKET}/${this.name}?endpoint=http://${S3_HOST}&region=us-east-1&grace=0s`;
    this.flags = ['--store', this.url, '--blob-store', objects];
  }

  // Makes the database, unless that has been done.
  create() {
    return (this.#created ??= psql(SERVER, `CREATE DATABASE ${this.name}`));
  }

  sql(query) {
    return psql(this.url, query);
  }

  // The size of the objects and of the live rows. Dead rows are for PostgreSQL's vacuum.
  async bytes() {
    const sizes = await this.#ofEachTable('coalesce(sum(pg_column_size(t.*)), 0)');
    const objects = await this.#objects.list(BUCKET, this.name);
    return [...sizes.map(({ value }) => Number(value)), ...objects.map(({ size }) => size)].reduce(
      (sum, size) => sum + size,
    );
  }

  // The names of the tables and objects that hold `bytes`.
  async placesHolding(bytes) {
    const sought = Buffer.from(bytes);
    const holds = ({ value }) => value.includes(sought.toString('hex')) || value.includes(sought);
    const tables = await this.#ofEachTable("coalesce(string_agg(t::text, ' '), '')");
    const objects = await this.#objects.files(BUCKET, this.name);
    return [...tables.filter(holds), ...objects.filter((it) => it.bytes.includes(sought))].map(
      ({ name }) => name,
    );
  }

  async close() {
    if (!this.#created) return;
    // That fails until the sessions of killed brokers have ended.
    const drop = () => psql(SERVER, `DROP DATABASE IF EXISTS ${this.name}`);
    await until(`${this.name} to be dropped`, () =>
      drop().then(
        () => true,
        () => false,
      ),
    );
    for (const { name } of await this.#objects.list(BUCKET, this.name))
      await this.#objects.send('DELETE', `${BUCKET}/${name}`);
  }

  // [{ name, value }], for an aggregate over the rows `t`.
  async #ofEachTable(aggregate) {
    const names = await this.sql('SELECT relid::regclass FROM pg_stat_user_tables');
    const queries = names
      .split('\n')
      .map((name) => `SELECT '${name}' AS name, (${aggregate})::text AS value FROM ${name} t`);
    const all = queries.join(' UNION ALL ');
    return JSON.parse(await this.sql(`SELECT json_agg(q) FROM (${all}) q`));
  }
}
