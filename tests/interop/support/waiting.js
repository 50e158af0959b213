import { setTimeout as sleep } from 'node:timers/promises';

import { PATIENCE_MS } from './settings.js';

// Polls until `condition` gives a truthy value, and returns it. `what` may be a function, to
// describe how things stood in the end.
export async function until(what, condition, patienceMs = PATIENCE_MS) {
  const deadline = performance.now() + patienceMs;
  for (let pauseMs = 1; performance.now() < deadline; pauseMs = Math.min(2 * pauseMs, 25)) {
    const value = await condition();
    if (value) return value;
    await sleep(pauseMs);
  }
  throw new Error(`gave up waiting for ${typeof what === 'function' ? what() : what}`);
}

// Returns the result of `action` and the seconds that it took.
export async function timed(action) {
  const start = performance.now();
  const result = await action();
  return { result, seconds: (performance.now() - start) / 1000 };
}
