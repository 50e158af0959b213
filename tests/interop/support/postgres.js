// Debian's PostgreSQL, on loopback and in a temporary folder.
import assert from 'node:assert/strict';
import { execFile, execFileSync, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';

import { listenOnFreePort } from './sockets.js';
import { until } from './waiting.js';

const INSTALLED = '/usr/lib/postgresql';
export const PASSWORD = 'a-secret-of-the-operator';

function program(name) {
  assert.ok(existsSync(INSTALLED), 'these tests need PostgreSQL; install the package postgresql');
  const newest = Math.max(...readdirSync(INSTALLED).map(Number));
  return path.join(INSTALLED, `${newest}/bin`, name);
}

// The server refuses to run as root.
function serverUser() {
  if (process.getuid() !== 0) return {};
  const id = (flag) => Number(execFileSync('id', [flag, 'nobody']));
  return { uid: id('-u'), gid: id('-g') };
}

const run = promisify(execFile);

// Its role "tidings" is no superuser, and logs in with PASSWORD.
export class Postgres {
  folder;
  port;
  #options;
  #settings;
  #server;
  #log = '';

  constructor(parentFolder = tmpdir()) {
    this.folder = mkdtempSync(path.join(parentFolder, 'tidings-postgres-'));
    this.#options = { ...serverUser(), cwd: this.folder, env: {} };
  }

  static async create(settings, parentFolder) {
    const postgres = new Postgres(parentFolder);
    await postgres.#create(settings);
    return postgres;
  }

  // Copies `primary`, and follows it from there with the same settings.
  static async createStandby(primary) {
    const standby = new Postgres(path.dirname(primary.folder));
    const flags = ['--write-recovery-conf', '--checkpoint=fast', '--no-sync', '--no-manifest'];
    await standby.#fillFolder('pg_basebackup', [...primary.#login, ...flags]);
    await standby.#startOnFreePort(primary.#settings);
    return standby;
  }

  get address() {
    return `127.0.0.1:${this.port}`;
  }

  connection(database = 'postgres', addresses = [this.address]) {
    return `postgresql://tidings:${PASSWORD}@${addresses.join()}/${database}?sslmode=disable`;
  }

  // Makes an empty database that the role "tidings" owns, and returns its name.
  async addDatabase() {
    const name = `tidings_${randomBytes(6).toString('hex')}`;
    await this.sql(`CREATE DATABASE ${name} OWNER tidings`);
    return name;
  }

  // After a kill, a start fails until the last of the old processes has gone.
  async start() {
    const flags = Object.entries(this.#settings).map(([name, value]) => `--${name}=${value}`);
    await until(
      () => `PostgreSQL to start; its log:\n${this.#log}`,
      () => {
        if (!this.#isRunning) {
          this.#log = '';
          this.#server = spawn(program('postgres'), ['-D', '.', ...flags], this.#options);
          this.#server.stderr.on('data', (text) => (this.#log = (this.#log + text).slice(-20_000)));
        }
        return this.sql('SELECT 1').catch(() => false);
      },
    );
  }

  // A fast shutdown, as pg_ctl stop makes.
  async stop() {
    await this.#end('SIGINT');
  }

  // kill -9, of the server and each of its processes.
  async kill() {
    const pids = await this.sql('SELECT pid FROM pg_stat_activity WHERE pid <> pg_backend_pid()');
    const ended = this.#end('SIGKILL');
    for (const pid of pids.split('\n')) {
      try {
        process.kill(Number(pid), 'SIGKILL');
      } catch (error) {
        assert.equal(error.code, 'ESRCH');
      }
    }
    await ended;
  }

  // Runs a script in psql, and returns its output.
  async sql(script, { role = 'admin', schema = 'public', database = 'postgres' } = {}) {
    const options = `--role=${role} --search_path=${schema} --timezone=UTC --datestyle=ISO`;
    const running = run(program('psql'), ['-XqAt', '-vON_ERROR_STOP=1', ...this.#login, database], {
      env: { PGOPTIONS: options },
    });
    running.child.stdin.on('error', () => {}).end(script); // Its exit code says more.
    return (await running).stdout.trim();
  }

  async close() {
    if (this.#isRunning) await this.#end('SIGQUIT');
    rmSync(this.folder, { recursive: true, force: true });
  }

  get #login() {
    return ['-h127.0.0.1', `-p${this.port}`, '-Uadmin'];
  }

  get #isRunning() {
    return this.#server?.exitCode === null && this.#server.signalCode === null;
  }

  #end(signal) {
    this.#server.kill(signal);
    return once(this.#server, 'exit');
  }

  async #fillFolder(tool, flags) {
    const { uid, gid } = this.#options;
    if (uid) chownSync(this.folder, uid, gid);
    await run(program(tool), [...flags, `--pgdata=${this.folder}`], this.#options);
  }

  async #startOnFreePort(settings) {
    const free = await listenOnFreePort();
    this.port = free.port;
    await free.close();
    const place = { listen_addresses: '127.0.0.1', unix_socket_directories: '' };
    this.#settings = { ...place, ...settings, port: this.port };
    await this.start();
  }

  async #create(settings) {
    await this.#fillFolder('initdb', [
      '--username=admin',
      '--encoding=UTF8',
      '--locale=C',
      '--auth=trust',
      '--no-sync',
    ]);
    writeFileSync(
      path.join(this.folder, 'pg_hba.conf'),
      'host all,replication admin 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 scram-sha-256\n',
    );
    await this.#startOnFreePort(settings);
    await this.sql(`CREATE ROLE tidings LOGIN PASSWORD '${PASSWORD}'`);
  }
}
