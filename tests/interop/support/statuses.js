import assert from 'node:assert/strict';

import grpc from '@grpc/grpc-js';

// Runs `call` and returns the name and the text of its status.
async function outcomeOf(call) {
  try {
    await call();
    return { code: 'OK', details: 'accepted' };
  } catch (error) {
    if (typeof error.code !== 'number') throw error;
    return { code: grpc.status[error.code], details: error.details };
  }
}

// Runs the calls of { description: call } one by one. Each must end with the status named
// `expected`, and a refusal must give a reason. Reports all that do not.
export async function assertStatuses(expected, calls) {
  const surprises = [];
  for (const [description, call] of Object.entries(calls)) {
    const { code, details } = await outcomeOf(call);
    if (code !== expected || details === '') surprises.push(`${description}: ${code} "${details}"`);
  }
  assert.ok(surprises.length === 0, `expected ${expected}, but got\n  ${surprises.join('\n  ')}`);
}

export function assertStatus(expected, call) {
  return assertStatuses(expected, { 'the call': call });
}

// The same, for one call made with each value of { description: value }.
export function assertStatusForEach(expected, call, values) {
  const calls = Object.entries(values).map(([description, value], index) => [
    description,
    () => call(value, index),
  ]);
  return assertStatuses(expected, Object.fromEntries(calls));
}
