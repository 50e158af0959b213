import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { test } from 'node:test';

import { assertExemptionsUsed, exemptionOf } from '../on-cluster/exemptions.js';
import { StandIn } from '../on-cluster/stand-in.js';
import { Daemon } from './daemon.js';
import { CLUSTERED, PATIENCE_MS } from './settings.js';

if (CLUSTERED) process.once('beforeExit', assertExemptionsUsed);

// Owns what one test makes: a temporary folder, daemons and clients.
export class Scope {
  folder = mkdtempSync(path.join(tmpdir(), 'tidings-interop-'));
  standIn = CLUSTERED ? new StandIn(this) : undefined;
  #owned = [];
  // These close last: a client that outlived its daemon would retry for a minute.
  #foundations = [{ close: () => rmSync(this.folder, { recursive: true, force: true }) }];

  // `note` adds a line, such as a measured figure, to the test's report.
  constructor(note) {
    this.note = note;
  }

  // Returns `thing`, and calls its close() when the test ends.
  own(thing) {
    this.#owned.push(thing);
    return thing;
  }

  // The same, for something that the daemons started after it depend on.
  ownLast(thing) {
    this.#foundations.push(thing);
    return thing;
  }

  // Starts tidingsd in the temporary folder.
  spawnDaemon(flags, env = {}, program = undefined) {
    const options = { cwd: this.folder, env, program };
    return this.ownLast(this.standIn?.spawn(flags, options) ?? new Daemon(flags, options));
  }

  // Closes everything, newest first, and returns the errors.
  async close() {
    const errors = [];
    while (this.#foundations.length > 0) {
      try {
        await (this.#owned.pop() ?? this.#foundations.pop()).close();
      } catch (error) {
        errors.push(error);
      }
    }
    return errors;
  }
}

// A test whose body is given a Scope. Returns to the runner only when the scope is closed.
export function scopedTest(name, body, options = {}) {
  const skip = (CLUSTERED && exemptionOf(name)) || options.skip;
  test(name, { timeout: 4 * PATIENCE_MS, ...options, skip }, async (t) => {
    const scope = new Scope((text) => t.diagnostic(text));
    t.after(async () => {
      const errors = await scope.close();
      // The runner shows only a test's first error, and a crash explains all the others.
      for (const error of errors) t.diagnostic(error.message);
      if (errors.length > 0) throw errors[0];
    });
    await body(scope);
  });
}
