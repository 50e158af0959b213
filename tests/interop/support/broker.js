import path from 'node:path';

import { Api } from './api.js';
import { scopedTest } from './scope.js';

// A daemon on a port and a data directory of its own, which outlive its restarts.
export class Broker {
  address = '127.0.0.1:0';
  daemon;
  api;
  spreadsConnections = true;
  #connections = 0;

  constructor(scope, dev) {
    this.scope = scope;
    this.dataDir = path.join(scope.folder, 'data');
    this.storageFlags = dev ? ['--dev'] : ['--data-dir', this.dataDir];
  }

  async start(flags = [], environment = {}) {
    this.daemon = this.scope.spawnDaemon(
      [...this.storageFlags, '--listen', this.address, ...flags],
      environment,
    );
    this.address = await this.daemon.address();
    this.api?.reconnect();
    this.api ??= this.connect();
  }

  // kill -9, then start again.
  async crashAndRestart() {
    await this.daemon.kill();
    await this.start();
  }

  // Of each broker that stands in for this one. The first gets the first topic; its own is last.
  get addresses() {
    return this.daemon?.addresses ?? [this.address];
  }

  // Opens another connection, to each address in turn.
  connect(channelOptions = {}) {
    const addresses = this.spreadsConnections ? this.addresses : [this.address];
    const address = addresses.at(-1 - (this.#connections++ % addresses.length));
    return this.scope.own(new Api(address, channelOptions));
  }
}

// A test with a fresh broker. Its body is given { broker, api, rpc, scope }. Besides the options of
// node:test there is `dev`, for --dev.
export function brokerTest(name, body, { dev = false, ...options } = {}) {
  scopedTest(
    name,
    async (scope) => {
      const broker = new Broker(scope, dev);
      await broker.start();
      await body({ broker, api: broker.api, rpc: broker.api.rpc, scope });
    },
    options,
  );
}
