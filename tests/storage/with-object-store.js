// Runs the storage tests that need S3, against SeaweedFS.
// usage: node tests/storage/with-object-store.js build/release/tests/bin/storage_test [FILTER]
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';

import { ObjectStore } from '../interop/other-clients/object-store.js';

const [program, filter = '[s3]'] = process.argv.slice(2);
const folder = mkdtempSync(path.join(tmpdir(), 'tidings-objects-'));
const store = new ObjectStore(folder);
try {
  await store.start();
  await store.send('PUT', 'tidings');
  const { s3 } = store.mapping('tidings');
  const env = {
    ...process.env,
    TIDINGS_TEST_S3_PORT: new URL(s3.url).port,
    AWS_ACCESS_KEY_ID: s3.access_key_id,
    AWS_SECRET_ACCESS_KEY: s3.secret_access_key,
  };
  const tests = spawn(program, ['--warn', 'NoTests', filter], { env, stdio: 'inherit' });
  const [code] = await once(tests, 'exit');
  process.exitCode = code ?? 1;
} finally {
  await store.close();
  rmSync(folder, { recursive: true, force: true });
}
