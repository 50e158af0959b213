import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';

import { SANITIZED, TIDINGSD } from './settings.js';
import { until } from './waiting.js';

const BANNER = /^ {2}(?:export PUBSUB_EMULATOR_HOST=)?(127\.0\.0\.1:\d+)\n/m;
export const SANITIZER_REPORT = /\w+Sanitizer|runtime error:/;

// The developer's own settings must not reach a daemon under test.
export const INHERITED_ENVIRONMENT = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !name.startsWith('TIDINGS_')),
);

// On a small machine the default is one thread, which would hide races from the sanitizers.
const THREADS = SANITIZED ? { TIDINGS_THREADS: '3' } : {};

// One run of tidingsd. Every way of ending it fails if a sanitizer reported anything.
export class Daemon {
  stdout = '';
  stderr = '';
  #child;
  #ending; // The exit code or the name of the fatal signal, once there is one.
  #endingWasExpected = false;

  constructor(flags, { cwd, env, program = TIDINGSD }) {
    this.#child = spawn(program, flags, {
      cwd,
      env: { ...INHERITED_ENVIRONMENT, ...THREADS, ...env },
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    this.#child.stdout.on('data', (text) => (this.stdout += text));
    this.#child.stderr.on('data', (text) => (this.stderr += text));
    this.#child.on('error', (error) => (this.stderr += error.message));
    this.#child.on('close', (code, signal) => (this.#ending = code ?? signal));
  }

  get pid() {
    return this.#child.pid;
  }

  // What stands in for a Daemon may have several.
  get processes() {
    return [this];
  }

  get hasEnded() {
    return this.#ending !== undefined;
  }

  // Returns whether it printed its banner.
  async startsOrDies() {
    await until('the banner', () => BANNER.test(this.stdout) || this.hasEnded);
    return BANNER.test(this.stdout);
  }

  // Waits for the banner and returns the HOST:PORT in it.
  async address() {
    await this.startsOrDies();
    assert.match(this.stdout, BANNER, this.#report('ended without a banner'));
    return BANNER.exec(this.stdout)[1];
  }

  // Waits for the process to end, and returns its exit code or the name of the fatal signal.
  async ended() {
    await until(
      () => this.#report('to end'),
      () => this.#ending !== undefined,
    );
    this.#endingWasExpected = true;
    assert.doesNotMatch(this.stderr, SANITIZER_REPORT, this.#report('tripped a sanitizer'));
    return this.#ending;
  }

  kill() {
    return this.#endWith('SIGKILL', 'SIGKILL');
  }

  // For one that may have killed itself.
  async killIfAlive() {
    this.#child.kill('SIGKILL');
    assert.equal(await this.ended(), 'SIGKILL', this.#report('died by itself'));
  }

  // It stands still, with its connections open, until resume().
  pause() {
    this.#child.kill('SIGSTOP');
  }

  resume() {
    this.#child.kill('SIGCONT');
  }

  stop(signal = 'SIGTERM') {
    return this.#endWith(signal, 0);
  }

  // Leaves no process behind. Unless the test ended this one, it must be alive and stop cleanly.
  async close() {
    try {
      if (!this.#endingWasExpected) await this.stop();
    } finally {
      this.#child.kill('SIGKILL');
    }
  }

  async #endWith(signal, expected) {
    assert.equal(this.#ending, undefined, this.#report(`died by itself (${this.#ending})`));
    this.#child.kill(signal);
    this.resume();
    const ending = await this.ended();
    assert.equal(ending, expected, this.#report(`answered ${signal} by ending with ${ending}`));
  }

  #report(event) {
    return `tidingsd ${event}; its log:\n${this.stderr.slice(-20_000)}`;
  }
}
