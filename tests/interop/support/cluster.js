// Several brokers on one database.
import assert from 'node:assert/strict';
import path from 'node:path';
import { after, before } from 'node:test';

import protobuf from 'protobufjs';

import { Broker } from './broker.js';
import { areSettled } from './cluster-status.js';
import { balanceOver } from './load-balancer.js';
import { Postgres } from './postgres.js';
import { Scope, scopedTest } from './scope.js';
import { ROOT } from './settings.js';
import { until } from './waiting.js';

const root = protobuf.loadSync(path.join(ROOT, 'proto/tidings/v1/cluster.proto')).resolveAll();
export const CLUSTER = root.lookupService('tidings.v1.Cluster');

// However slow the machine, this one does not run out by accident.
export const LONG_LEASE = '60s';

/**
 * Makes an empty database of the role "tidings", and returns its URL.
 * @param {Postgres} postgres
 */
export async function addDatabase(postgres) {
  return postgres.connection(await postgres.addDatabase());
}

/**
 * @typedef {object} BrokerOptions
 * @property {string} [store] The URL for --store.
 * @property {?string} [lease] LONG_LEASE by default, or null for the daemon's. Failovers take it.
 * @property {string[]} [flags] Any others, such as --blob-store.
 * @property {Record<string, string>} [environment]
 * @property {typeof Broker} [BrokerType] Such as LoginBroker.
 */

// Its brokers are Brokers, each with an `address`, an `api` and a `daemon`.
export class Cluster {
  /** @type {Broker[]} In the order in which they were added, with those that have ended. */
  brokers = [];
  #options;
  #paused = new Set();

  /**
   * Starts brokers one after the other, on `store` or else on a new database of `postgres`.
   * @param {BrokerOptions & { postgres?: Postgres, size?: number }} options
   */
  static async start(scope, { postgres, size = 3, ...options }) {
    const store = options.store ?? (await addDatabase(postgres));
    const cluster = new Cluster(scope, { ...options, store });
    while (cluster.brokers.length < size) await cluster.add();
    if (size > 0) await cluster.settled();
    return cluster;
  }

  /** @param {BrokerOptions} options */
  constructor(scope, options) {
    this.scope = scope;
    this.store = options.store;
    this.#options = options;
  }

  // Those that have neither ended nor been paused.
  get running() {
    return this.brokers.filter((broker) => !broker.daemon.hasEnded && !this.#paused.has(broker));
  }

  /**
   * Starts one more, and returns it. It keeps its options and its address across restarts.
   * @param {BrokerOptions} overrides
   */
  async add(overrides = {}) {
    const options = { ...this.#options, ...overrides };
    const { store, lease = LONG_LEASE, flags = [], environment, BrokerType = Broker } = options;
    const broker = new BrokerType(this.scope);
    broker.storageFlags = ['--store', store, ...(lease ? ['--lease', lease] : [])];
    const start = broker.start.bind(broker);
    broker.start = () => start(flags, environment);
    await broker.start();
    this.brokers.push(broker);
    return broker;
  }

  stop(broker) {
    this.#paused.delete(broker);
    return broker.daemon.stop();
  }

  kill(broker) {
    this.#paused.delete(broker);
    return broker.daemon.kill();
  }

  // Stops it first, unless it has ended.
  async restart(broker) {
    if (!broker.daemon.hasEnded) await this.stop(broker);
    await broker.start();
  }

  pause(broker) {
    this.#paused.add(broker);
    broker.daemon.pause();
  }

  resume(broker) {
    this.#paused.delete(broker);
    broker.daemon.resume();
  }

  // The ClusterStatus, with topics.
  status(asked = this.running[0]) {
    return (asked.admin ?? asked.api).call(CLUSTER.methods.GetClusterStatus, { withTopics: true });
  }

  // Waits until a running broker owns the topic of this full name, and returns that broker.
  ownerOf(topic) {
    return this.#untilStatus(`an owner of ${topic}`, async (status) => {
      const owner = (await status()).brokers.find(({ topics }) => topics.includes(topic));
      return this.running.find(({ address }) => address === owner?.address);
    });
  }

  // The running brokers that must forward its calls.
  async othersThanOwnerOf(topic) {
    const owner = await this.ownerOf(topic);
    return this.running.filter((broker) => broker !== owner);
  }

  // Waits until each running broker sees just those, serving, and all topics spread evenly over
  // them. Returns that status.
  settled() {
    return this.#untilStatus('the cluster to settle', async (status) => {
      const addresses = this.running.map(({ address }) => address);
      const views = await Promise.all(this.running.map(status));
      return areSettled(views, addresses) && views[0];
    });
  }

  // Returns { address } of a load balancer over the running brokers. It closes with the scope.
  async balancer() {
    return this.scope.ownLast(await balanceOver(() => this.running.map(({ address }) => address)));
  }

  // A broker that is between leases may refuse to say.
  #untilStatus(what, condition) {
    assert.ok(this.running.length > 0, 'no broker is running');
    let seen;
    const status = async (asked) => (seen = await this.status(asked));
    return until(
      () => `${what}; last seen: ${seen instanceof Error ? seen : JSON.stringify(seen)}`,
      () => condition(status).catch((error) => void (seen = error)),
    );
  }
}

// Starts one PostgreSQL for a file, and returns the function that declares its tests. That takes
// the options of Cluster.start(), and gives its body { cluster, postgres, scope }.
export function clusterTests(settings = {}) {
  let postgres;
  before(async () => (postgres = await Postgres.create(settings)));
  after(() => postgres.close());
  return (name, body, options = {}) =>
    scopedTest(name, async (scope) => {
      const cluster = await Cluster.start(scope, { postgres, ...options });
      await body({ cluster, postgres, scope });
    });
}

// Starts one cluster for all the tests of a file, and returns the function that declares them. Each
// body is given { cluster, scope }, and must use names of its own.
export function sharedClusterTests(options = {}) {
  let shared;
  let cluster;
  before(async () => {
    shared = new Scope();
    const postgres = shared.ownLast(await Postgres.create());
    cluster = await Cluster.start(shared, { postgres, ...options });
  });
  after(async () => assert.deepEqual(await shared.close(), []));
  return (name, body) => scopedTest(name, (scope) => body({ cluster, scope }));
}
