// The tests that cannot apply to a cluster, and why. INTEROP_CLUSTER=1 skips them by name.
import assert from 'node:assert/strict';
import path from 'node:path';

const DIRECTORY = 'it is about a data directory, and a cluster has none';
const BACKUPS = "it needs backups, which in a cluster are PostgreSQL's job";
const DEV = 'it is about --dev, which is one process';
const CLOCK = 'it skips ten minutes or more, which only the clock of --dev can';

// By file, and then by the start of a test's name.
const EXEMPTIONS = {
  'cli-cluster.test.js': { 'a broker that is in no cluster': 'it is about a broker on its own' },
  'daemon-commands.test.js': { 'a flag without a value': DEV },
  'declared-exports.test.js': { 'advancing the clock': CLOCK },
  'destinations.test.js': { 'a bucket may not overlap': DIRECTORY },
  'dev-controls.test.js': {
    'an ack deadline passes': CLOCK,
    'the last deadline': CLOCK,
    'messages, snapshots and subscriptions expire': CLOCK,
    'streams, timestamps and real time': CLOCK,
    'a length of time that cannot pass': DEV,
    'a reset empties': DEV,
    'the command advances the clock': CLOCK,
  },
  'emulator-image.test.js': { '': DEV },
  'encryption.test.js': { 'a backup stays encrypted': BACKUPS },
  'file-export.test.js': { 'max_duration counts from the start': CLOCK },
  'format-1.test.js': { '': DIRECTORY },
  'json-logs.test.js': { 'so is the error that keeps': DIRECTORY },
  'keyring.test.js': { 'a keyring is refused if it is missing, or lies with the data': DIRECTORY },
  'login.test.js': { 'a repaired directory': DIRECTORY },
  'manual.test.js': { '': "it follows the manual's commands for one machine, word for word" },
  'memory-floods.test.js': { '--dev refuses publishes': DEV },
  'metrics.test.js': {
    'each criterion of the health score': CLOCK,
    'the broker shows commits, disk, backups': BACKUPS,
  },
  'migrate.test.js': { '': 'it needs a data directory, and starts clusters of its own' },
  'obstacles.test.js': {
    'nacks, expiring deadlines and backoff': CLOCK,
    'a failing transform': CLOCK,
    'an export that --dev accepted': DEV,
  },
  'opentofu.test.js': { 'production Terraform applies to --dev': DEV },
  'prometheus.test.js': { 'Prometheus scrapes with the metrics role': BACKUPS },
  'startup.test.js': {
    'settings come from': DIRECTORY,
    'data goes to ./tidings-data': DIRECTORY,
    '--dev writes nothing': DEV,
    'a lone CR ends a comment': DIRECTORY,
    'a data directory in use': DIRECTORY,
  },
  'storage-policy.test.js': { '--dev says what it ignores': DEV },
  'table-export-faults.test.js': { 'a broker on an older copy of its data': DIRECTORY },
  'transform-inference.test.js': { '--dev accepts any model': DEV },
  'unimplemented.test.js': { '--dev accepts': DEV },
};

const ofThisFile = EXEMPTIONS[path.basename(process.argv[1] ?? '')] ?? {};
const unused = new Set(Object.keys(ofThisFile));

// Why this test of the running file is skipped, if it is.
export function exemptionOf(name) {
  const start = Object.keys(ofThisFile).find((each) => name.startsWith(each));
  unused.delete(start);
  return ofThisFile[start];
}

export function assertExemptionsUsed() {
  assert.deepEqual([...unused], [], 'exemptions.js names tests that this file does not have');
}
