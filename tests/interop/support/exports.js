// Brokers that export, and how their exports stand.
import { writeFileSync } from 'node:fs';
import path from 'node:path';

import { Broker } from './broker.js';
import { operatorOf } from './extensions.js';
import { until } from './waiting.js';

// A broker with this file of destinations, which it keeps across restarts, as it does the options.
export async function startWithDestinations(scope, destinations, options = {}) {
  const { dev = false, flags = [], environment = {} } = options;
  const file = path.join(scope.folder, 'destinations.yaml');
  writeFileSync(file, JSON.stringify(destinations), { mode: 0o600 });
  const broker = new Broker(scope, dev);
  const start = broker.start.bind(broker);
  broker.start = () => start(['--destinations', file, ...flags], environment);
  await broker.start();
  return broker;
}

export const statisticsOf = (broker, subscription) =>
  operatorOf(broker.api).GetStatistics({ subscription });

// Waits until `holds` is true of the statistics, and returns them.
export function untilStatistics(broker, subscription, holds) {
  let statistics;
  return until(
    () => `${holds} of ${JSON.stringify(statistics)}`,
    async () => holds((statistics = await statisticsOf(broker, subscription))) && statistics,
  );
}

// Waits until no more than `left` messages are unacknowledged.
export const drained = (broker, subscription, left = 0) =>
  untilStatistics(broker, subscription, (now) => !now.counting && now.backlogMessages <= left);

// The name of the state, such as 'ACTIVE'. In a cluster the owner's takes a moment to spread.
export function exportState(broker, subscription) {
  async function stateAt(address) {
    const url = `http://${address}/v1/${subscription}`;
    const shown = await (await fetch(url, { headers: { connection: 'close' } })).json();
    return (shown.cloudStorageConfig ?? shown.bigqueryConfig).state;
  }
  return until('the brokers to agree', async () => {
    const [state, ...others] = await Promise.all(broker.addresses.map(stateAt));
    return others.every((other) => other === state) && (state ?? 'STATE_UNSPECIFIED');
  });
}

export const untilExportState = (broker, subscription, state) =>
  until(state, async () => (await exportState(broker, subscription)) === state);
