// What the suite runs against. scripts/test sets both variables.
import path from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../../..', import.meta.url));

export const TIDINGSD = path.resolve(process.env.TIDINGSD ?? path.join(ROOT, 'build/bin/tidingsd'));

// A sanitized daemon is slow and its memory says nothing, so the big scenarios shrink.
export const SANITIZED = process.env.INTEROP_SANITIZED === '1';

// Each broker of a test is then three, on PostgreSQL and S3. scripts/test-cluster sets it.
export const CLUSTERED = process.env.INTEROP_CLUSTER === '1';

// How long anything that must happen may take. Only a failing test waits this long.
export const PATIENCE_MS = SANITIZED ? 90_000 : 30_000;
