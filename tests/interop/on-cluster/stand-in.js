// Turns a test's command lines for one broker and its data directory into those of a cluster.
import path from 'node:path';

import { Daemon } from '../support/daemon.js';
import { SharedStore } from './shared-store.js';
import { Trio } from './trio.js';

const ONLY_PRINTS = ['--help', '--version', '--settings-reference'];

// Returns the last value of `--name VALUE` or `--name=VALUE`, and the other flags.
function take(flags, name) {
  const words = flags.flatMap((flag) =>
    flag.startsWith(`${name}=`) ? [name, flag.slice(name.length + 1)] : [flag],
  );
  return {
    value: words.includes(name) ? words[words.lastIndexOf(name) + 1] : undefined,
    rest: words.filter((word, index) => word !== name && words[index - 1] !== name),
  };
}

// One for each Scope.
export class StandIn {
  #scope;
  #stores = new Map(); // By the path of the data directory.
  #trios = [];

  constructor(scope) {
    this.#scope = scope;
  }

  storeOf(dataDir) {
    const key = path.resolve(this.#scope.folder, dataDir);
    if (!this.#stores.has(key)) this.#stores.set(key, this.#newStore());
    return this.#stores.get(key);
  }

  // Takes the arguments of a Daemon, and returns one or a Trio.
  spawn(flags, options) {
    const { value: dataDir = 'tidings-data', rest } = take(flags, '--data-dir');
    if (take(flags, '--store').value) return new Daemon(flags, options);
    if (!flags[0].startsWith('-') || ONLY_PRINTS.includes(flags[0]))
      return new Daemon(flags, options);

    // Most tests pass --dev only to be quick. Like it, a new store remembers nothing.
    const store = flags.includes('--dev') ? this.#newStore() : this.storeOf(dataDir);
    const { value: address } = take(flags, '--listen');
    const forerunner = this.#trios.findLast(({ addresses }) => addresses.includes(address));
    const others = rest.filter((flag) => flag !== '--dev');
    this.#trios.push(new Trio(others, { ...options, store, forerunner }));
    return this.#trios.at(-1);
  }

  #newStore() {
    return this.#scope.ownLast(new SharedStore());
  }
}
