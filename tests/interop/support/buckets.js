// Exports to files, and what they leave in a bucket.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { Readable } from 'node:stream';

import avro from 'avsc';

import { startWithDestinations, statisticsOf } from './exports.js';
import { updateSubscription } from './features.js';
import { scopedTest } from './scope.js';
import { until } from './waiting.js';

export const BUCKET = 'archive';

export const toFiles = (config = {}) => ({ cloudStorageConfig: { bucket: BUCKET, ...config } });

export class DirectoryBucket {
  constructor(directory) {
    this.directory = directory;
    this.mapping = { projects: ['*'], directory };
    fs.mkdirSync(directory, { recursive: true });
  }

  // [{ name, bytes }] in order of name, hidden ones too.
  files(folder = '') {
    const entries = fs.readdirSync(path.join(this.directory, folder), { withFileTypes: true });
    return entries
      .sort((a, b) => (a.name < b.name ? -1 : 1))
      .flatMap((entry) => {
        const name = path.join(folder, entry.name);
        if (entry.isDirectory()) return this.files(name);
        return entry.isFile()
          ? [{ name, bytes: fs.readFileSync(`${this.directory}/${name}`) }]
          : [];
      });
  }
}

// A test whose broker maps BUCKET to a directory. Its body is given { broker, api, bucket, scope }.
export function directoryTest(name, body, options) {
  scopedTest(name, async (scope) => {
    const bucket = new DirectoryBucket(path.join(scope.folder, 'bucket'));
    const buckets = { [BUCKET]: bucket.mapping };
    const broker = await startWithDestinations(scope, { buckets }, options);
    await body({ broker, api: broker.api, bucket, scope });
  });
}

// Waits until the backlog is down to `left`. Each update closes the open files, ahead of their time.
export async function flushExport(broker, subscription, left = 0) {
  let updates = 0;
  let statistics;
  await until(
    () => `the files to close: ${JSON.stringify(statistics)}`,
    async () => {
      statistics = await statisticsOf(broker, subscription);
      if (statistics.backlogMessages <= left) return !statistics.counting;
      if (statistics.outstandingMessages > 0) {
        await updateSubscription(broker.api, subscription, { labels: { flush: `${++updates}` } });
      }
      return false;
    },
  );
}

// Waits until the daemon has written `bytes` or more to a file that no reader can see yet.
export function untilDraft(broker, bytes = 1) {
  const folders = broker.daemon.processes.map(({ pid }) => `/proc/${pid}/fd`);
  const isDraft = (file) => {
    try {
      return /\/(#\d+ \(deleted\)|\.tidings-drafts\/.+)$/.test(fs.readlinkSync(file))
        ? fs.statSync(file).size >= bytes
        : false;
    } catch {
      return false; // It has been closed meanwhile.
    }
  };
  return until('a draft', () =>
    folders.some((folder) => fs.readdirSync(folder).some((fd) => isDraft(path.join(folder, fd)))),
  );
}

export function linesIn(files) {
  return files.flatMap(({ name, bytes }) => {
    const lines = bytes.toString().split('\n');
    assert.equal(lines.pop(), '', `${name} does not end in a newline`);
    return lines;
  });
}

export const distinct = (texts) => [...new Set(texts)].sort();

// Has avsc read a container file. Returns its schema, its type in avsc, and its records.
export async function readAvro({ bytes }) {
  const file = { records: [] };
  const parseHook = (schema) => {
    file.schema = schema;
    return (file.type = avro.Type.forSchema(schema, { wrapUnions: true }));
  };
  const decoder = Readable.from([bytes]).pipe(new avro.streams.BlockDecoder({ parseHook }));
  for await (const record of decoder) file.records.push(record);
  return file;
}

export async function recordsIn(files) {
  return (await Promise.all(files.map(readAvro))).flatMap(({ records }) => records);
}
