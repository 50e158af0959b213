// The brokers of a cluster.
import { Cluster } from '../interop/support/cluster.js';
import { Postgres } from '../interop/support/postgres.js';
import { scopedTest } from '../interop/support/scope.js';
import { consoleTest, tabOn } from './support/tab.js';

scopedTest('the brokers are listed, and a dead one shows', async (scope) => {
  const postgres = scope.ownLast(await Postgres.create());
  const cluster = await Cluster.start(scope, { postgres, size: 2 });
  const [asked, other] = cluster.brokers;
  const tab = await tabOn(asked);
  await tab.open('#/');
  await tab.press('The brokers of a cluster');
  await tab.shows(other.address);
  await tab.lists('tbody .badge', ['Serving', 'Serving']);
  await cluster.kill(other);
  await tab.lists('tbody .badge', ['Serving', 'Unreachable']);
});

consoleTest('a single broker says that it is in no cluster', async ({ tab }) => {
  await tab.open('#/cluster');
  await tab.shows(/in no cluster/);
});
