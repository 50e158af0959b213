// A PostgreSQL primary with a synchronous standby, as an operator would run them.
import assert from 'node:assert/strict';
import { existsSync, statfsSync } from 'node:fs';

import { Postgres } from '../../interop/support/postgres.js';
import { until } from '../../interop/support/waiting.js';
import { CuttableRelay } from './cuttable-relay.js';

const SETTINGS = {
  shared_buffers: '32MB',
  dynamic_shared_memory_type: 'mmap', // So what a killed server leaves goes with its folder.
  max_wal_size: '128MB',
  wal_keep_size: '64MB',
  wal_retrieve_retry_interval: '50ms', // Commits wait for the standby to reconnect.
};

const MEMORY = '/dev/shm';
const ROOM_BYTES = 4 * 2 ** 30;

// No power is cut here, and on a busy disk a sync can outlast a short lease. Gives nothing if
// there is no room.
export function folderInMemory() {
  if (!existsSync(MEMORY)) return undefined;
  const { bavail, bsize } = statfsSync(MEMORY);
  return bavail * bsize >= ROOM_BYTES ? MEMORY : undefined;
}

// There are two machines, and each broker has a relay to each. A new standby takes the machine of
// the primary that died.
export class ReplicatedDatabase {
  #servers = []; // By machine.
  #primaryMachine = 0;
  #routes = []; // For each broker, its relays by machine.
  #name;
  #protecting;

  async start() {
    this.#servers[0] = await Postgres.create(SETTINGS, folderInMemory());
    this.#name = await this.#primary.addDatabase();
    await this.#addStandby();
  }

  /** @returns {Promise<{ url: string, relays: CuttableRelay[] }>} */
  async addRoute() {
    const relays = this.#servers.map(() => new CuttableRelay());
    this.#routes.push(relays);
    await Promise.all(relays.map((relay, machine) => relay.open(this.#servers[machine].address)));
    const addresses = relays.map(({ address }) => address);
    const url = this.#primary.connection(this.#name, addresses);
    return { url: `${url}&target_session_attrs=read-write`, relays };
  }

  // Waits until there is a synchronous standby. The methods below require one.
  async protected() {
    await this.#protecting;
  }

  /** @param {'stop' | 'kill'} ending */
  async restart(ending) {
    await this.#primary[ending]();
    await this.#primary.start();
  }

  // Kills the primary and promotes the standby. Its successor is made in the background.
  async failOver() {
    await this.#primary.kill();
    await this.#refuseConnections(this.#primaryMachine);
    await this.#promoteStandby();
    this.#replaceDeadServer();
  }

  // The same, but the primary's whole machine goes silent, and stays so until `recovery()` is over.
  async loseMachine(recovery) {
    const machine = this.#primaryMachine;
    for (const relay of this.#relaysTo(machine)) relay.silence();
    await this.#primary.kill();
    await this.#promoteStandby();
    await recovery();
    await this.#refuseConnections(machine);
    for (const relay of this.#relaysTo(machine)) relay.mend();
    this.#replaceDeadServer();
  }

  // From now on the standby gets nothing, and commits do not wait for it.
  async letStandbyLag() {
    await this.#waitForStandbys('');
    await this.#servers[this.#standbyMachine].sql(
      "ALTER SYSTEM SET primary_conninfo = ''; SELECT pg_reload_conf()",
    );
    const isAlone = 'SELECT 1 WHERE NOT EXISTS (SELECT FROM pg_stat_replication)';
    await until('the standby to disconnect', () => this.#primary.sql(isAlone));
  }

  // Runs a script among the brokers' tables.
  sql(script) {
    return this.#primary.sql(script, { database: this.#name, schema: 'tidings' });
  }

  async close() {
    await Promise.allSettled([this.#protecting]);
    await Promise.all([...this.#routes.flat(), ...this.#servers].map((part) => part.close()));
  }

  get #primary() {
    return this.#servers[this.#primaryMachine];
  }

  get #standbyMachine() {
    return 1 - this.#primaryMachine;
  }

  #relaysTo(machine) {
    return this.#routes.map((relays) => relays[machine]);
  }

  async #refuseConnections(machine) {
    await Promise.all(this.#relaysTo(machine).map((relay) => relay.close()));
  }

  async #promoteStandby() {
    this.#primaryMachine = this.#standbyMachine;
    assert.equal(await this.#primary.sql('SELECT pg_promote()'), 't');
  }

  #replaceDeadServer() {
    this.#protecting = this.#servers[this.#standbyMachine].close().then(() => this.#addStandby());
    this.#protecting.catch(() => {}); // protected() reports it.
  }

  // The copy is made first, so that it will not itself wait for a standby once it is promoted.
  async #addStandby() {
    const machine = this.#standbyMachine;
    const standby = (this.#servers[machine] = await Postgres.createStandby(this.#primary));
    await Promise.all(this.#relaysTo(machine).map((relay) => relay.open(standby.address)));
    await this.#waitForStandbys('*');
    const position = await this.#primary.sql('SELECT pg_current_wal_flush_lsn()');
    const caughtUp = `SELECT 1 FROM pg_stat_replication
                      WHERE sync_state = 'sync' AND flush_lsn >= '${position}'`;
    await until('a synchronous standby', () => this.#primary.sql(caughtUp));
  }

  // It is the checkpointer that puts this setting into effect.
  #waitForStandbys(names) {
    return this.#primary.sql(`
      ALTER SYSTEM SET synchronous_standby_names = '${names}';
      SELECT pg_reload_conf();
      CHECKPOINT`);
  }
}
