// What a broker has stored: in its data directory, or under INTEROP_CLUSTER=1 in rows and objects.
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';

import { diskUsageMib, MIB } from './usage.js';

// The files under `folder` that hold `bytes`. RocksDB may delete one meanwhile.
export function filesHolding(folder, bytes) {
  const holds = (file) => {
    try {
      return readFileSync(file).includes(bytes);
    } catch (error) {
      if (['ENOENT', 'EISDIR'].includes(error.code)) return false;
      throw error;
    }
  };
  return readdirSync(folder, { recursive: true })
    .filter((name) => path.basename(name) !== 'ballast')
    .filter((name) => holds(path.join(folder, name)));
}

// The names of the files, tables or objects that hold `bytes`.
export async function placesHolding({ scope, dataDir }, bytes) {
  return scope.standIn?.storeOf(dataDir).placesHolding(bytes) ?? filesHolding(dataDir, bytes);
}

export const isStored = async (broker, bytes) => (await placesHolding(broker, bytes)).length > 0;

// Those of `candidates` that are stored.
export async function storedOf(broker, candidates) {
  const found = await Promise.all(candidates.map((bytes) => isStored(broker, bytes)));
  return candidates.filter((_, index) => found[index]);
}

export async function storedMib({ scope, dataDir }) {
  if (!scope.standIn) return diskUsageMib(dataDir);
  return (await scope.standIn.storeOf(dataDir).bytes()) / MIB;
}
