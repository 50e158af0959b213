// The calls that only tidingsd --dev takes.
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

import protobuf from 'protobufjs';

import { seconds } from './features.js';
import { CLUSTERED, ROOT } from './settings.js';

const root = protobuf.loadSync(path.join(ROOT, 'proto/tidings/v1/dev.proto')).resolveAll();

export const DEV = root.lookupService('tidings.v1.Dev');

// A cluster has only the real clock.
export const advanceClock = (api, count) =>
  CLUSTERED
    ? sleep(count * 1000)
    : api.call(DEV.methods.AdvanceClock, { duration: seconds(count) });
