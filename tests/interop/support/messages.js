// Makes messages to publish, and reads those received.

export const range = (count) => Array.from({ length: count }, (_, index) => index);

// Texts that sort in the order they were made: `${prefix}0000000`, `${prefix}0000001` and so on.
export const numbered = (count, prefix = 'm') =>
  range(count).map((index) => prefix + String(index).padStart(7, '0'));

// A string or a Buffer becomes the data of a message; a whole message stays as it is.
export function toMessage(payload) {
  if (typeof payload === 'string') return { data: Buffer.from(payload) };
  return Buffer.isBuffer(payload) ? { data: payload } : payload;
}

export const textOf = ({ message }) => message.data.toString();

// Sorted, because Pub/Sub promises no order without ordering keys.
export const textsOf = (received) => received.map(textOf).sort();

export const ackIdsOf = (received) => received.map(({ ackId }) => ackId);

// The messages without their ack ids, in a form that can be compared between deliveries.
export const contentsOf = (received) =>
  Object.fromEntries(received.map(({ message }) => [message.messageId, message.toJSON()]));
