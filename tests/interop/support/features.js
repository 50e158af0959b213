// Sets up and observes the optional features of a subscription.
import assert from 'node:assert/strict';

import { PROJECT } from './api.js';
import { textOf, textsOf, toMessage } from './messages.js';

export const ORDERED = { enableMessageOrdering: true };
export const EXACTLY_ONCE = { enableExactlyOnceDelivery: true };
export const RETAINS_ACKED = { retainAckedMessages: true };

export const MINUTE = 60;
export const DAY = 24 * 60 * MINUTE;

// A google.protobuf.Duration or Timestamp.
export const seconds = (count) => ({
  seconds: Math.floor(count),
  nanos: Math.round((count % 1) * 1e9),
});

export const backoff = (minimum, maximum) => ({
  retryPolicy: { minimumBackoff: seconds(minimum), maximumBackoff: seconds(maximum) },
});

// No test lasts this long.
export const ENDLESS_BACKOFF = backoff(600, 600);

export const keyed = (orderingKey, payloads) =>
  payloads.map((payload) => ({ ...toMessage(payload), orderingKey }));

export const tagged = (text, attributes) => ({ ...toMessage(text), attributes });

export const textsInOrder = (received) => received.map(textOf);

// Masks the fields that it is given. An undefined one is reset.
export function updateOf(kind, name, fields) {
  const snakeCase = (field) => field.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
  return { [kind]: { name, ...fields }, updateMask: { paths: Object.keys(fields).map(snakeCase) } };
}

export const updateTopic = (api, name, fields) =>
  api.rpc.UpdateTopic(updateOf('topic', name, fields));

export const updateSubscription = (api, name, fields) =>
  api.rpc.UpdateSubscription(updateOf('subscription', name, fields));

// Pulls what is ready, which must be `texts` in any order, and returns it.
export async function expectTexts(api, subscription, texts) {
  const received = await api.pullAll(subscription, texts.length);
  assert.deepEqual(textsOf(received), [...texts].sort());
  return received;
}

// The same, in this order.
export async function expectInOrder(api, subscription, texts) {
  const received = await api.pullAll(subscription, texts.length);
  assert.deepEqual(textsInOrder(received), texts);
  return received;
}

export const expectNothing = (api, subscription) => expectTexts(api, subscription, []);

// Pulls `texts` and acks them.
export async function consume(api, subscription, texts) {
  const received = await expectTexts(api, subscription, texts);
  await api.ack(subscription, received);
  return received;
}

export const MAX_ATTEMPTS = 5;

export const deadLettersTo = (deadLetterTopic, maxDeliveryAttempts = MAX_ATTEMPTS) => ({
  deadLetterPolicy: { deadLetterTopic, maxDeliveryAttempts },
});

// A queue whose dead letters go to another one, `dead`.
export async function addQueueWithDeadLetters(api, fields = {}) {
  const dead = await api.addQueue('dead');
  return { ...(await api.addQueue('orders', { ...deadLettersTo(dead.topic), ...fields })), dead };
}

// Nacks `texts` at each attempt from `first` to `last`, and returns the last delivery.
export async function failAttempts(api, subscription, texts, first = 1, last = MAX_ATTEMPTS) {
  let received;
  for (let attempt = first; attempt <= last; attempt++) {
    received = await expectTexts(api, subscription, texts);
    assert.deepEqual(
      received.map(({ deliveryAttempt }) => deliveryAttempt),
      texts.map(() => attempt),
    );
    await api.nack(subscription, received);
  }
  return received;
}

export const seekToTime = (api, subscription, time) => api.rpc.Seek({ subscription, time });
export const rewind = (api, subscription) => seekToTime(api, subscription, seconds(0));
export const purge = (api, subscription) =>
  seekToTime(api, subscription, seconds(Math.floor(Date.now() / 1000) + DAY));

export const snapshotName = (id, project = PROJECT) => `projects/${project}/snapshots/${id}`;

// Returns the full name.
export async function addSnapshot(api, id, subscription) {
  return (await api.rpc.CreateSnapshot({ name: snapshotName(id), subscription })).name;
}
