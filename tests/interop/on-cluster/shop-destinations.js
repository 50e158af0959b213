// support/shop.yaml names a bucket, a dataset and a model, which only --dev lets go unmapped.
import { writeFileSync } from 'node:fs';
import path from 'node:path';

import { DirectoryBucket } from '../support/buckets.js';
import { answerJson } from '../support/model-server.js';
import { startEndpoint } from '../support/push-endpoint.js';
import { SharedStore } from './shared-store.js';

// Makes them, and returns the flags that map them.
export async function mapShopDestinations(scope) {
  const warehouse = scope.ownLast(new SharedStore());
  await warehouse.create();
  await warehouse.sql('CREATE TABLE orders (item text, note text, n integer)');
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
