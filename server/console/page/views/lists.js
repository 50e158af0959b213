// The lists that have no live figures: projects, topics, schemas and snapshots.
import { listAll } from '../api/client.js';
import { idOf } from '../api/names.js';
import { deleteButton } from '../forms/actions.js';
import { text } from '../forms/fields.js';
import { form, submitButton } from '../forms/form.js';
import { SCHEMA_TYPES } from '../forms/schema.js';
import { h } from '../ui/dom.js';
import { count, duration, moment, numberOf } from '../ui/format.js';
import { loaded } from '../ui/notices.js';
import { card, chips, heading, linkButton, newHref } from '../ui/page.js';
import { go, hrefOf, linkTo, reloadView } from '../ui/places.js';
import { table } from '../ui/table.js';

/** @import { Schema, Snapshot, Topic } from '../api/types.js' */
/** @import { Place } from '../ui/places.js' */
/** @import { Column } from '../ui/table.js' */

/** @typedef {{ name: string, labels?: Record<string, string> }} Named */

/** @param {string} title @returns {Column<Named>} */
const nameColumn = (title) => ({
  title,
  cell: ({ name }) => h('a', { href: hrefOf(name) }, idOf(name)),
  sortBy: ({ name }) => idOf(name),
});

/** @param {Named} resource */
const textOf = ({ name, labels = {} }) =>
  [idOf(name), ...Object.entries(labels).map((pair) => pair.join('='))].join(' ');

/**
 * @template {Named} Row
 * @param {Place} place @param {Column<Row>[]} columns @param {string} empty
 */
const loadedList = ({ project, collection, query, signal }, columns, empty) =>
  loaded(async () => {
    const noun = collection || 'projects';
    const list = table({ noun, query, columns, textOf, empty });
    list.show(await listAll(project ? `${project}/${noun}` : noun, noun, { signal }));
    return list.element;
  });

/** @param {Place} place */
export function projectsView(place) {
  const target = text('Project ID, or the full name of a resource', '', { required: true });
  const open = form(target.element, submitButton('Open', ''), undefined, async () => {
    const typed = target.value() ?? '';
    go(typed.startsWith('projects/') ? typed : `projects/${typed}/topics`);
  });
  open.classList.add('inline');
  const hint = 'A project begins with its first topic. Your role may also cover single resources.';
  return h(
    'div',
    { class: 'narrow stack' },
    heading('Projects'),
    loadedList(place, [nameColumn('Project')], 'No projects to show yet. Open one below.'),
    card('Open another', h('p', { class: 'hint' }, hint), open),
    h('p', { class: 'hint' }, h('a', { href: hrefOf('cluster') }, 'The brokers of a cluster')),
  );
}

/** @param {Place} place */
export function topicsView(place) {
  const { project } = place;
  /** @type {Column<Topic>[]} */
  const columns = [
    nameColumn('Topic'),
    {
      title: 'Schema',
      cell: ({ schemaSettings: settings }) => settings?.schema && linkTo(settings.schema, project),
    },
    { title: 'Labels', cell: (topic) => chips(topic.labels), style: 'minor' },
    {
      title: 'Transforms',
      cell: ({ messageTransforms }) => messageTransforms && count(messageTransforms.length),
      style: 'number minor',
    },
    {
      title: 'Retention',
      cell: ({ messageRetentionDuration: retention }) => retention && duration(retention),
      sortBy: (topic) => numberOf(topic.messageRetentionDuration),
      style: 'number',
    },
  ];
  return [
    heading('Topics', linkButton('New topic', newHref(project, 'topics'), 'primary')),
    loadedList(place, columns, 'This project has no topics yet.'),
  ];
}

/** @param {Place} place */
export function schemasView(place) {
  /** @type {Column<Schema>[]} */
  const columns = [
    nameColumn('Schema'),
    { title: 'Type', cell: ({ type = '' }) => SCHEMA_TYPES[type] },
    { title: 'Revision', cell: (schema) => h('code', {}, schema.revisionId), style: 'minor' },
    {
      title: 'Changed',
      cell: (schema) => moment(schema.revisionCreateTime),
      sortBy: (schema) => Date.parse(schema.revisionCreateTime ?? ''),
      style: 'minor',
    },
  ];
  return [
    heading('Schemas', linkButton('New schema', newHref(place.project, 'schemas'), 'primary')),
    loadedList(place, columns, 'This project has no schemas yet.'),
  ];
}

/** @param {Place} place */
export function snapshotsView(place) {
  /** @type {Column<Snapshot>[]} */
  const columns = [
    { ...nameColumn('Snapshot'), cell: ({ name }) => idOf(name) },
    { title: 'Topic', cell: ({ topic }) => linkTo(topic, place.project) },
    { title: 'Expires', cell: (snapshot) => moment(snapshot.expireTime), style: 'minor' },
    { title: 'Action', cell: ({ name }) => deleteButton(name, reloadView), style: 'number' },
  ];
  return [
    heading('Snapshots'),
    loadedList(place, columns, 'This project has no snapshots. Take one from a subscription.'),
  ];
}
