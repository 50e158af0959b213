// The page's addresses: a resource's name after "#/", then perhaps a part such as "/edit", and a
// query. The broker never sees them.
import { encodeName, isResourceName, shortName } from '../api/names.js';
import { h } from './dom.js';

/**
 * @typedef {object} Place
 * @property {string} project Such as "projects/shop", or "" above all projects.
 * @property {string} collection Such as "topics".
 * @property {string} name Of one resource, or "".
 * @property {string} part
 * @property {URLSearchParams} query
 * @property {AbortSignal} signal Is aborted when the user goes elsewhere.
 */

/** @param {string} path @param {Record<string, string>} [query] */
export const hrefOf = (path, query) =>
  `#/${encodeName(path)}${query ? `?${new URLSearchParams(query)}` : ''}`;

const currentQuery = () => new URLSearchParams(location.hash.replace(/^[^?]*/, ''));

/** @param {AbortSignal} signal @returns {Place | undefined} Nothing for a malformed address. */
export function currentPlace(signal) {
  try {
    const segments = location.hash.slice(2).split('?')[0].split('/').map(decodeURIComponent);
    if (segments.length > 5 || segments.some((segment) => segment.includes('/'))) return undefined;
    const [root, projectId, collection = '', id = '', part = ''] = segments;
    if (root === 'cluster' && segments.length === 1) {
      return { project: '', collection: root, name: '', part, query: currentQuery(), signal };
    }
    if (root && root !== 'projects') return undefined;
    const project = projectId ? `projects/${projectId}` : '';
    const name = id && `${project}/${collection}/${id}`;
    return { project, collection, name, part, query: currentQuery(), signal };
  } catch {
    return undefined;
  }
}

/** Notes the state of a view in the address, for Back and for links. @param {Record<string, string>} state */
export function remember(state) {
  const query = currentQuery();
  for (const [key, value] of Object.entries(state)) {
    if (value) query.set(key, value);
    else query.delete(key);
  }
  const path = location.hash.split('?')[0] || '#/';
  history.replaceState(null, '', String(query) ? `${path}?${query}` : path);
}

/** @param {string} path */
export function go(path) {
  location.hash = hrefOf(path);
}

export const reloadView = () => dispatchEvent(new HashChangeEvent('hashchange'));

/** What has been deleted is shown without a link. @param {string} name @param {string} project */
export const linkTo = (name, project) =>
  isResourceName(name)
    ? h('a', { href: hrefOf(name) }, shortName(name, project))
    : h('span', { class: 'quiet' }, name);
