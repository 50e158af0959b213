// The processes that run JavaScript: their sandbox, their limits and their lives.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { copyFileSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { cpus } from 'node:os';
import path from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';

import { topicName } from './support/api.js';
import { Broker, brokerTest } from './support/broker.js';
import { statisticsOf } from './support/exports.js';
import {
  addQueueWithDeadLetters,
  consume,
  ENDLESS_BACKOFF,
  expectTexts,
} from './support/features.js';
import { memoryTest } from './support/memory.js';
import { numbered } from './support/messages.js';
import { scopedTest } from './support/scope.js';
import { TIDINGSD } from './support/settings.js';
import {
  addTransformedTopic,
  OBEDIENT,
  readOfProcess,
  running,
  script,
  workersOf,
} from './support/transforms.js';
import { until } from './support/waiting.js';

const WORKER = path.join(path.dirname(TIDINGSD), 'tidings-js');
const MAX_WORKERS = 2 * Math.min(Math.max(cpus().length, 2), 8);

const stateOf = (pid) => /^State:\s+(\w)/m.exec(readOfProcess(pid, 'status'))?.[1] ?? 'gone';

const busyWorker = (daemon) =>
  until('a busy worker', () => workersOf(daemon).find((pid) => stateOf(pid) === 'R'));

test("the worker's filter refuses files, sockets, programs and signals", () => {
  assert.deepEqual(`${execFileSync(WORKER, ['--check-sandbox'])}`.trim().split('\n'), [
    'opening a file: refused',
    'making a network socket: refused',
    'making a local socket: refused',
    'running a program: refused',
    'sending a signal: refused',
  ]);
});

brokerTest('a worker starts on demand, bare and filtered, and ends when idle', async (context) => {
  const { broker, api } = context;
  const { topic } = await api.addQueue('plain');
  await api.publish(topic, ['a']);
  assert.deepEqual(workersOf(broker.daemon), []);
  await addTransformedTopic(api, 'orders', [OBEDIENT]);
  const [pid] = workersOf(broker.daemon);
  assert.equal(readOfProcess(pid, 'environ'), '');
  assert.deepEqual(readdirSync(`/proc/${pid}/fd`), ['0', '1']);
  // A container may have given the daemon filters too.
  const filtersOf = (status) => Number(/^Seccomp_filters:\s+(\d+)/m.exec(status)[1]);
  const inherited = filtersOf(readOfProcess(broker.daemon.processes[0].pid, 'status'));
  for (const thread of readdirSync(`/proc/${pid}/task`)) {
    assert.equal(filtersOf(readOfProcess(pid, `task/${thread}/status`)), inherited + 1);
  }
  await until('the worker to end', () => stateOf(pid) === 'gone');
});

brokerTest('a worker dies with the daemon, even one that cannot run', async ({ broker, api }) => {
  await addTransformedTopic(api, 'orders', [OBEDIENT]);
  const [pid] = workersOf(broker.daemon);
  process.kill(pid, 'SIGSTOP');
  await broker.daemon.kill();
  await until('the worker to end', () => ['gone', 'Z'].includes(stateOf(pid)));
});

brokerTest('resources share no state, and projects no worker', async ({ broker, api }) => {
  const count = script(`
    JSON.count = (JSON.count ?? 0) + 1;
    return { data: String(JSON.count) };`);
  for (const id of ['first', 'second']) {
    const { topic, subscription } = await addTransformedTopic(api, id, [count]);
    await api.publish(topic, ['x']);
    await expectTexts(api, subscription, ['1']);
  }
  const seen = new Set();
  const { processes } = broker.daemon;
  for (const project of numbered(processes.length * (MAX_WORKERS + 2))) {
    await api.rpc.CreateTopic({ name: topicName('orders', project), ...running(count) });
    const workers = workersOf(broker.daemon);
    assert.ok(processes.every((daemon) => workersOf(daemon).length <= MAX_WORKERS));
    assert.ok(workers.some((pid) => !seen.has(pid)));
    for (const pid of workers) seen.add(pid);
  }
});

brokerTest('a loop or a lack of memory fails its message only', async ({ api }) => {
  const fields = { ...running(OBEDIENT), ...ENDLESS_BACKOFF };
  const { topic, subscription } = await api.addQueue('orders', fields);
  await api.publish(topic, ['a', 'loop', 'b', 'hoard', 'c']);
  await expectTexts(api, subscription, ['A', 'B', 'C']);
});

brokerTest('what earlier messages left in memory fails no later one', async ({ api }) => {
  const leak = script('(globalThis.all ??= []).push(new Uint8Array(50e6)); return message;');
  const { topic, subscription } = await addTransformedTopic(api, 'orders', [leak]);
  await api.publish(topic, numbered(10));
  await expectTexts(api, subscription, numbered(10));
});

brokerTest('a crash fails only a message that also crashes a new worker', async (context) => {
  const { broker, api } = context;
  // No known code crashes the engine, so a worker is signalled once it has taken this much.
  const swell = script(`
    if (message.data == 'crash') for (const big = new Uint8Array(64e6).fill(1); big[0]; );
    return message;`);
  const fields = { ...running(swell), ...ENDLESS_BACKOFF };
  const { topic, subscription } = await api.addQueue('orders', fields);
  const crasher = setInterval(() => {
    for (const pid of workersOf(broker.daemon)) {
      const pages = Number(readOfProcess(pid, 'statm').split(' ')[1]);
      if (pages * 4096 > 60e6) process.kill(pid, 'SIGSEGV');
    }
  }, 10);
  context.scope.own({ close: () => clearInterval(crasher) });
  await api.publish(topic, ['a', 'crash', 'b']);
  await consume(api, subscription, ['a', 'b']);
  const { lastDeliveryError } = await statisticsOf(broker, subscription);
  assert.match(lastDeliveryError.message, /crashed its worker/);

  for (const pid of workersOf(broker.daemon)) process.kill(pid, 'SIGKILL');
  await api.publish(topic, ['c']);
  await consume(api, subscription, ['c']);
});

brokerTest('time in which a worker cannot run does not count', async ({ broker, api }) => {
  const wait = script('for (const end = Date.now() + 400; Date.now() < end; ); return message;');
  const { topic } = await addTransformedTopic(api, 'orders', [wait]);
  const published = api.publish(topic, ['a']);
  const pid = await busyWorker(broker.daemon);
  process.kill(pid, 'SIGSTOP');
  await sleep(1000);
  process.kill(pid, 'SIGCONT');
  await published;
});

// The loops would take over half an hour, so this passes only if the other topic does not wait.
brokerTest('thousands of loops delay no other topic, nor a stop', async ({ broker, api }) => {
  const healthy = await addTransformedTopic(api, 'healthy', [OBEDIENT]);
  const topic = await api.addTopic('loops');
  for (const id of numbered(MAX_WORKERS + 1)) {
    api.stream(await api.addSubscription(id, topic, running(OBEDIENT)));
  }
  await api.publish(topic, numbered(1000, 'loop'));
  await busyWorker(broker.daemon);
  for (const text of numbered(20)) {
    await api.publish(healthy.topic, [text]);
    await consume(api, healthy.subscription, [text.toUpperCase()]);
  }
  await broker.daemon.stop();
});

memoryTest("a flood of loops leaves other topics' publishes their memory", async (context) => {
  const { broker, api } = context;
  const healthy = await api.addQueue('healthy');
  const { topic } = await addTransformedTopic(api, 'loops', [OBEDIENT]);
  const flooder = broker.connect();
  // Each of them would keep its memory for half a second longer than the one before.
  let ended = 0;
  let turnedAway = 0;
  for (const text of numbered(80, 'loop')) {
    flooder.publish(topic, [text.padEnd(400_000)]).catch(({ details }) => {
      ended++;
      if (/falling behind/.test(details)) turnedAway++;
    });
  }
  await until('most of the flood to be turned away', () => turnedAway >= 20 && ended >= 50);
  await api.publish(healthy.topic, ['a'.padEnd(1e6)]);
  flooder.close();
});

scopedTest('without a worker program, messages wait and lose no attempt', async (scope) => {
  const [bin, libexec] = ['bin', 'libexec/tidings'].map((name) => path.join(scope.folder, name));
  for (const folder of [bin, libexec]) mkdirSync(folder, { recursive: true });
  const [program, installed] = [path.join(bin, 'tidingsd'), path.join(libexec, 'tidings-js')];
  copyFileSync(TIDINGSD, program);
  const broker = new Broker(scope, false);
  await broker.start();
  const { api } = broker;
  const { topic, subscription } = await addQueueWithDeadLetters(api, running(OBEDIENT));
  const transformed = await addTransformedTopic(api, 'other', [OBEDIENT]);
  await api.publish(topic, ['a']);
  await broker.daemon.stop();

  const flags = [...broker.storageFlags, '--listen', broker.address];
  await scope.spawnDaemon(flags, {}, program).address();
  api.reconnect();
  await assert.rejects(api.publish(transformed.topic, ['a']), { code: 14, details: /tidings-js/ });
  for (let pulls = 0; pulls < 6; pulls++) assert.deepEqual(await api.pullNow(subscription), []);
  const { lastDeliveryError } = await statisticsOf(broker, subscription);
  assert.match(lastDeliveryError.message, /no JavaScript worker could start/);
  symlinkSync(WORKER, installed);
  assert.equal((await expectTexts(api, subscription, ['A']))[0].deliveryAttempt, 1);
});
