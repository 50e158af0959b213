// Runs a command with INTEROP_CLUSTER=1, beside one PostgreSQL and one SeaweedFS.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';

import { ObjectStore } from '../other-clients/object-store.js';
import { Postgres } from '../support/postgres.js';
import { BUCKET } from './shared-store.js';

const [program, ...args] = process.argv.slice(2);
const folder = mkdtempSync(path.join(tmpdir(), 'tidings-objects-'));
const objects = new ObjectStore(folder);
const postgres = await Postgres.create({ max_connections: 300 });
try {
  await postgres.sql('ALTER ROLE tidings CREATEDB');
  await objects.start();
  await objects.send('PUT', BUCKET);
  const env = {
    ...process.env,
    INTEROP_CLUSTER: '1',
    INTEROP_POSTGRES: postgres.connection(),
    INTEROP_S3_HOST: objects.host,
  };
  const child = spawn(program, args, { env, stdio: 'inherit' });
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => child.kill(signal));
  const [code] = await once(child, 'exit');
  process.exitCode = code ?? 1;
} finally {
  await Promise.all([postgres.close(), objects.close()]);
  rmSync(folder, { recursive: true, force: true });
}
