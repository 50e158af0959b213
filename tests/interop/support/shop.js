// shop.yaml names a bucket, a dataset and a model, which only --dev lets go unmapped.
import { writeFileSync } from 'node:fs';
import path from 'node:path';

import { SharedStore } from '../on-cluster/shared-store.js';
import { Broker } from './broker.js';
import { DirectoryBucket } from './buckets.js';
import { Cli } from './cli.js';
import { answerJson } from './model-server.js';
import { startEndpoint } from './push-endpoint.js';
import { Rest } from './rest.js';
import { scopedTest } from './scope.js';
import { CLUSTERED } from './settings.js';
import { METADATA_COLUMNS } from './tables.js';

// Makes them, and returns the flags that map them.
async function mapShopDestinations(scope) {
  const warehouse = scope.ownLast(new SharedStore());
  await warehouse.create();
  await warehouse.sql(
    `CREATE TABLE orders (data text, item text, note text, n integer, ${METADATA_COLUMNS})`,
  );
  const model = await startEndpoint(scope, (call) => answerJson(call, 200, { predictions: [] }));
  const projects = ['shop'];
  const destinations = {
    buckets: { lake: new DirectoryBucket(path.join(scope.folder, 'lake')).mapping },
    datasets: { 'shop.sales': { projects, connection: warehouse.url, schema: 'public' } },
    models: {
      'projects/shop/locations/eu/endpoints/tagger': { projects, raw_predict_url: model.url },
    },
  };
  const file = path.join(scope.folder, `${warehouse.name}.yaml`);
  writeFileSync(file, JSON.stringify(destinations), { mode: 0o600 });
  return ['--destinations', file];
}

// A broker that takes those names.
export async function startForShop(scope) {
  const broker = new Broker(scope, true);
  await broker.start(CLUSTERED ? await mapShopDestinations(scope) : []);
  const { api, address } = broker;
  return {
    scope,
    api,
    rpc: api.rpc,
    cli: new Cli(scope, address),
    rest: scope.own(new Rest(broker)),
  };
}

export const shopTest = (name, body) =>
  scopedTest(name, async (scope) => body(await startForShop(scope)));
