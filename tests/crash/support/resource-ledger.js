// Creates, updates and deletes resources, and writes down what the broker has confirmed.
import assert from 'node:assert/strict';

import grpc from '@grpc/grpc-js';

import { subscriptionName, topicName } from '../../interop/support/api.js';
import { snapshotName, updateOf } from '../../interop/support/features.js';
import { range } from '../../interop/support/messages.js';

const ABSENT = 'absent';

export class ResourceLedger {
  changes = 0;
  #resources;
  #lastVersion = 0;

  // Its subscriptions are to the topic `id`, and its snapshots of that topic's `${id}-plain`.
  constructor(id) {
    const kinds = [
      ['Topic', topicName, {}],
      ['Subscription', subscriptionName, { topic: topicName(id) }],
      ['Snapshot', snapshotName, { subscription: subscriptionName(`${id}-plain`) }],
    ];
    this.#resources = kinds.flatMap(([kind, nameOf, fields]) =>
      range(2).map((index) => ({
        kind,
        name: nameOf(`passing-${index}`),
        fields,
        versions: [ABSENT], // Two while a call's outcome is unknown.
      })),
    );
  }

  steps(api, dice) {
    return [() => this.#change(api, dice.oneOf(this.#resources), dice)];
  }

  async audit(api) {
    for (const resource of this.#resources) {
      const { kind, name, versions } = resource;
      const version = await api.rpc[`Get${kind}`]({ [kind.toLowerCase()]: name }).then(
        ({ labels }) => labels.version,
        (error) => (error.code === grpc.status.NOT_FOUND ? ABSENT : Promise.reject(error)),
      );
      assert.ok(
        versions.includes(version),
        `${name} has lost a confirmed change: it is ${version}, not ${versions.join(' or ')}`,
      );
      resource.versions = [version];
    }
  }

  async #change(api, resource, dice) {
    const { kind, name, fields, versions } = resource;
    if (versions.length > 1) return; // Another caller is at it, or the next audit must tell.
    const field = kind.toLowerCase();
    const labels = { version: `v${++this.#lastVersion}` };
    const deletes = versions[0] !== ABSENT && dice.oneIn(2);
    versions.push(deletes ? ABSENT : labels.version);
    if (deletes) await api.rpc[`Delete${kind}`]({ [field]: name });
    else if (versions[0] === ABSENT) await api.rpc[`Create${kind}`]({ name, labels, ...fields });
    else await api.rpc[`Update${kind}`](updateOf(field, name, { labels }));
    versions.shift();
    this.changes++;
  }
}
