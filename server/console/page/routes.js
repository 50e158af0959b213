import { editSchema, newSchema } from './forms/schema.js';
import { editSubscription, newSubscription } from './forms/subscription.js';
import { editTopic, newTopic } from './forms/topic.js';
import { clusterView } from './views/cluster.js';
import { projectsView, schemasView, snapshotsView, topicsView } from './views/lists.js';
import { schemaView } from './views/schema.js';
import { subscriptionView } from './views/subscription.js';
import { subscriptionsView } from './views/subscriptions.js';
import { topicView } from './views/topic.js';

/** @import { Content } from './ui/dom.js' */
/** @import { Place } from './ui/places.js' */
/** @typedef {(place: Place) => Content} View */

/** By what follows the project in the address, with "*" for an id. @type {Map<string, View>} */
const VIEWS = new Map(
  Object.entries({
    subscriptions: subscriptionsView,
    'subscriptions/*': subscriptionView,
    'subscriptions/*/messages': subscriptionView,
    'subscriptions/*/settings': subscriptionView,
    'subscriptions/*/new': newSubscription,
    'subscriptions/*/edit': editSubscription,
    topics: topicsView,
    'topics/*': topicView,
    'topics/*/messages': topicView,
    'topics/*/settings': topicView,
    'topics/*/new': newTopic,
    'topics/*/edit': editTopic,
    schemas: schemasView,
    'schemas/*': schemaView,
    'schemas/*/new': newSchema,
    'schemas/*/edit': editSchema,
    snapshots: snapshotsView,
  }),
);

/** @param {Place} place @returns {View | undefined} */
export function viewOf(place) {
  if (!place.project && place.collection === 'cluster') return clusterView;
  if (!place.project) return place.collection ? undefined : projectsView;
  return VIEWS.get([place.collection, place.name && '*', place.part].filter(Boolean).join('/'));
}
