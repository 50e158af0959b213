// Numbered messages that can be told from changed ones.
import assert from 'node:assert/strict';

// Small records are stored in tables, and larger ones in blob files.
const SIZES = [10, 10, 10, 100, 100, 1000, 5000, 40_000];

const payloadOf = (number, size) => Buffer.alloc(size, `${number};`);

export const messageOf = (number, size = SIZES[number % SIZES.length]) => ({
  data: payloadOf(number, size),
  attributes: { number: `${number}`, parity: `${number % 2}`, size: `${size}` },
});

// Fails if the message has changed.
export function numberOf({ attributes, data }) {
  const number = Number(attributes.number);
  assert.ok(
    payloadOf(number, Number(attributes.size)).equals(data),
    `message ${number} has changed`,
  );
  return number;
}
