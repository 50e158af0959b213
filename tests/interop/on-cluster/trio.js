// Three brokers where a test expects one Daemon.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import path from 'node:path';
import { text } from 'node:stream/consumers';

import { areSettled } from '../support/cluster-status.js';
import { Daemon } from '../support/daemon.js';
import { until } from '../support/waiting.js';

// The lease outlasts the stalls of a busy machine, and not the patience of a test.
const CLUSTER_FLAGS = ['--lease', '15s', '--peer-listen', '127.0.0.1:0'];

// The key of the first admin: the one that tidingsd wrote in `folder`, or else the tests' own.
async function adminToken(folder) {
  const { ADMIN_KEY, signedToken } = await import('../support/login.js'); // It imports this file.
  const written = readdirSync(folder)
    .filter((name) => name.endsWith('.json'))
    .map((name) => readFileSync(path.join(folder, name), 'utf8'))
    .find((content) => content.includes(ADMIN_KEY.client_email));
  return signedToken(written ? JSON.parse(written) : ADMIN_KEY);
}

// The test talks to the broker that starts last. New topics go to the older two first, so their
// calls are forwarded. If one refuses to start, the others stop, and it stands for them all.
export class Trio {
  /** @type {Daemon[]} The test's own is last. */
  processes = [];
  /** @type {string[]} Oldest first. */
  addresses = [];
  #options;
  #started;

  /**
   * @param {string[]} flags With no word on storage.
   * @param {object} options Those of a Daemon, and:
   * @param {import('./shared-store.js').SharedStore} options.store
   * @param {Trio} [options.forerunner] Its addresses are used again.
   */
  constructor(flags, { store, forerunner, ...options }) {
    this.#options = { ...options, env: { ...store.environment, ...options.env } };
    const others = forerunner?.addresses.slice(0, -1) ?? ['127.0.0.1:0', '127.0.0.1:0'];
    this.#started = this.#start(store, [...store.flags, ...CLUSTER_FLAGS, ...flags], others);
    this.#started.catch(() => {}); // Whoever waits for it hears why.
  }

  get stdout() {
    return this.processes.at(-1)?.stdout ?? '';
  }

  get stderr() {
    return this.processes.map(({ stderr }) => stderr).join('');
  }

  async address() {
    await this.#started;
    return this.processes.at(-1).address();
  }

  async ended() {
    const [ending, ...others] = await this.#onEach((daemon) => daemon.ended());
    for (const other of others) assert.equal(other, ending, this.stderr);
    return ending;
  }

  kill() {
    return this.#onEach((daemon) => daemon.kill());
  }

  stop(signal) {
    return this.#onEach((daemon) => daemon.stop(signal));
  }

  async close() {
    await this.#started.catch(() => {});
    await Promise.all(this.processes.map((daemon) => daemon.close()));
  }

  async #onEach(action) {
    await this.#started;
    return Promise.all(this.processes.map(action));
  }

  async #start(store, flags, others) {
    await store.create();
    for (const group of [others.map((address) => [...flags, '--listen', address]), [flags]]) {
      this.processes.push(...group.map((each) => new Daemon(each, this.#options)));
      const serves = await Promise.all(this.processes.map((daemon) => daemon.startsOrDies()));
      if (serves.includes(false)) {
        await Promise.all(this.processes.map((it, i) => (serves[i] ? it.stop() : it.ended())));
        this.processes = [this.processes[serves.indexOf(false)]];
        return;
      }
    }
    this.addresses = await Promise.all(this.processes.map((daemon) => daemon.address()));
    let seen;
    const { brokers } = await until(
      () => `three brokers to settle: ${seen}\n${this.stderr}`,
      async () => {
        seen = await Promise.all(this.addresses.map((address) => this.#statusText(address)));
        const statuses = seen.map((json) => JSON.parse(json));
        const answer = statuses.every(({ error }) => !error);
        return answer && areSettled(statuses, this.addresses) && statuses[0];
      },
    );
    this.addresses = brokers.map(({ address }) => address);
  }

  // The banner says what a client needs.
  async #statusText(address) {
    const [client, scheme] = /need TLS/.test(this.stdout) ? [https, 'https'] : [http, 'http'];
    const headers = /or a token/.test(this.stdout)
      ? { authorization: `Bearer ${await adminToken(this.#options.cwd)}` }
      : {};
    const options = { headers, agent: false, rejectUnauthorized: false };
    const request = client.get(`${scheme}://${address}/v1/cluster?withTopics=true`, options);
    return text((await once(request, 'response'))[0]);
  }
}
