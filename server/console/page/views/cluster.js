// The brokers that share the store.
import { call } from '../api/client.js';
import { h, patch } from '../ui/dom.js';
import { count, counted, moment, numberOf, words } from '../ui/format.js';
import { badge, live, notice } from '../ui/notices.js';
import { heading } from '../ui/page.js';
import { table } from '../ui/table.js';

/** @import { ClusterBroker, ClusterStatus } from '../api/types.js' */
/** @import { Place } from '../ui/places.js' */
/** @import { Column } from '../ui/table.js' */

/** One that is starting or leaving need not answer. @param {ClusterBroker} broker */
function stateBadge({ state = 'UNKNOWN', reachable }) {
  if (state !== 'SERVING') return badge('neutral', words(state));
  return reachable ? badge('good', 'Serving') : badge('bad', 'Unreachable');
}

/** @type {Column<ClusterBroker>[]} */
const COLUMNS = [
  { title: 'Broker', cell: ({ id }) => id, sortBy: ({ id }) => id },
  { title: 'Address', cell: ({ address }) => address },
  { title: 'State', cell: stateBadge, style: 'status' },
  { title: 'Version', cell: ({ version }) => version, style: 'minor' },
  { title: 'Started', cell: ({ startTime }) => moment(startTime), style: 'minor' },
  { title: 'Topics', cell: ({ topicCount }) => count(topicCount), style: 'number' },
];

/** @param {Place} place */
export function clusterView({ query, signal }) {
  const list = table({
    noun: 'brokers',
    query,
    columns: COLUMNS,
    textOf: ({ id, address = '' }) => `${id} ${address}`,
    empty: 'No broker has a lease.',
  });
  const warnings = h('div', { class: 'stack' });
  /** @param {ClusterStatus} status */
  function show({ brokers = [], unownedTopics }) {
    list.show(brokers);
    const warning = `No broker owns ${counted(unownedTopics, 'topic')}`;
    patch(warnings, numberOf(unownedTopics) > 0 && notice('warning', warning));
  }
  const read = () => call('GET', 'cluster', { signal });
  return [heading('Brokers'), live(signal, read, show, warnings, list.element).element];
}
