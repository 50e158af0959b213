// Sets up transforms, and looks at their workers.
import { readdirSync, readFileSync } from 'node:fs';

import { topicName } from './api.js';

// A transform whose function has this body, with `message` and `metadata` as its parameters.
export const script = (body, functionName = 'step') => ({
  javascriptUdf: {
    functionName,
    code: `function ${functionName}(message, metadata) {\n${body}\n}`,
  },
});

export const running = (...messageTransforms) => ({ messageTransforms });

// Does as a message's data begins, and shouts any other.
export const OBEDIENT = script(`
  if (message.data.startsWith('drop')) return null;
  if (message.data.startsWith('throw')) throw new Error('as told');
  if (message.data.startsWith('loop')) for (;;);
  if (message.data.startsWith('hoard')) for (const all = []; ; ) all.push(new Uint8Array(1 << 24));
  return { data: message.data.toUpperCase() };`);

// A topic with these transforms, and a subscription without.
export async function addTransformedTopic(api, id, transforms, topicFields = {}) {
  const name = topicName(id);
  await api.rpc.CreateTopic({ name, messageTransforms: transforms, ...topicFields });
  return { topic: name, subscription: await api.addSubscription(id, name) };
}

// Empty if the process has gone.
export function readOfProcess(pid, file) {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch (error) {
    if (error.code === 'ENOENT' || error.code === 'ESRCH') return '';
    throw error;
  }
}

// The ids of a daemon's child processes.
export function workersOf(daemon) {
  const parentOf = (pid) => Number(/^PPid:\t(\d+)/m.exec(readOfProcess(pid, 'status'))?.[1]);
  const parents = daemon.processes.map(({ pid }) => pid);
  return readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name) && parents.includes(parentOf(name)))
    .map(Number);
}
