// Runs client.go or client.cc, as scripts/test --all builds them, for client-scenarios.js.
//
// A program takes PROJECT TOPIC SUBSCRIPTION, subscribes, and obeys its input until that ends:
//
//   Command              Report
//   publish KEY TEXT     published TEXT STATUS
//                        message HANDLE KEY TEXT ATTEMPT
//   ack HANDLE           settled HANDLE STATUS
//   nack HANDLE          settled HANDLE STATUS
//   ack-id ACK_ID        settled ACK_ID STATUS[/DETAIL]    (Go only)
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import path from 'node:path';
import { createInterface } from 'node:readline';

import { PROJECT } from '../support/api.js';
import { ROOT } from '../support/settings.js';
import { until } from '../support/waiting.js';

class RemoteClient {
  #child;
  #outcomes = new Map(); // By the first two words of their reports.
  #stderr = '';
  #ending; // The exit code or the name of the fatal signal, once there is one.

  constructor(program, broker, { topic, subscription }, handle) {
    const ids = [topic, subscription].map((name) => path.basename(name));
    // Nothing is inherited, so the client sees neither credentials nor a proxy.
    const env = {
      PUBSUB_EMULATOR_HOST: broker.address,
      METADATA_SERVER_DETECTION: 'none',
      CLOUDSDK_CORE_CHECK_GCE_METADATA: 'false',
    };
    this.#child = spawn(path.join(ROOT, 'build/clients', program), [PROJECT, ...ids], { env });
    this.#child.stderr.on('data', (text) => (this.#stderr += text));
    this.#child.stdin.on('error', (error) => (this.#stderr += error.message));
    this.#child.on('error', (error) => (this.#stderr += error.message));
    this.#child.on('close', (code, signal) => (this.#ending = code ?? signal));
    createInterface(this.#child.stdout).on('line', (line) => this.#onReport(line, handle));
  }

  publish(key, text) {
    return this.#ask(`publish ${key} ${text}`, `published ${text}`);
  }

  settle(command, operand) {
    return this.#ask(`${command} ${operand}`, `settled ${operand}`);
  }

  // The program must end cleanly once its input does.
  async close() {
    this.#child.stdin.end();
    try {
      await until('the client to end', () => this.#ending !== undefined);
      assert.equal(this.#ending, 0, this.#obituary());
    } finally {
      this.#child.kill('SIGKILL');
    }
  }

  #onReport(line, handle) {
    const [event, subject, ...rest] = line.split(' ');
    if (event !== 'message') return this.#outcomes.set(`${event} ${subject}`, rest[0]);
    const [key, text, attempt] = rest;
    handle({
      key,
      text,
      attempt: Number(attempt),
      ack: () => this.settle('ack', subject),
      nack: () => this.settle('nack', subject),
    });
  }

  #ask(command, report) {
    this.#outcomes.delete(report);
    this.#child.stdin.write(`${command}\n`);
    return until(`the report "${report}"`, () => {
      assert.equal(this.#ending, undefined, this.#obituary());
      return this.#outcomes.get(report);
    });
  }

  #obituary() {
    return `the client ended with ${this.#ending}:\n${this.#stderr}`;
  }
}

export const connectThrough = (program) => (broker, queue, handle) =>
  new RemoteClient(program, broker, queue, handle);
