// What an operator does to a backlog with the tidings command, and how they watch it.
import assert from 'node:assert/strict';

import { cliTest, jsonLinesOf, linesOf } from './support/cli.js';
import { numbered } from './support/messages.js';
import { until } from './support/waiting.js';

const poison = (text) => ({ data: Buffer.from(text), attributes: { kind: 'poison' } });

cliTest('peek shows a backlog with its attempts, and leases nothing', async ({ cli, api }) => {
  const { topic, subscription } = await api.addQueue();
  const [id] = await api.publish(topic, [poison('bad')]);
  await api.nack(subscription, await api.pullAll(subscription, 1));
  await api.publish(topic, numbered(2500));

  const { stdout, stderr } = await cli.run('peek orders');
  assert.equal(linesOf(stdout).length, 21);
  assert.match(stdout, /^ID +AGE +FAILURES +DATA +ATTRIBUTES\n/);
  assert.match(stdout, new RegExp(`^${id} +\\w+s +1 +bad +kind=poison$`, 'm'));
  assert.match(stderr, /the oldest 20/);

  const peek = async (flags) => jsonLinesOf(await cli.ok(`peek orders --json ${flags}`));
  assert.equal((await peek('--all')).length, 2501);
  assert.equal((await peek('--count 1001')).length, 1001);
  assert.equal((await peek('--since +1h')).length, 0);
  const [{ publishTime, ...found }, ...others] = await peek('--filter attributes:kind');
  assert.deepEqual(others, []);
  assert.ok(Math.abs(Date.parse(publishTime) - Date.now()) < 600_000, publishTime);
  assert.deepEqual(found, {
    data: 'YmFk',
    attributes: { kind: 'poison' },
    messageId: id,
    failedAttempts: 1,
    leased: false,
  });
  assert.match(await cli.ok('subscriptions describe orders'), /^Outstanding +0$/m);
});

cliTest('ack and purge take out what is chosen, and a dry run only counts', async (given) => {
  const { cli, api } = given;
  const { topic } = await api.addQueue();
  const ids = await api.publish(topic, ['a', 'b', 'c', 'd', poison('e')]);
  assert.equal(
    await cli.ok('subscriptions purge orders --dry-run'),
    'Would purge 5 messages from orders.\n',
  );
  assert.equal(
    await cli.ok(`subscriptions ack orders --ids ${ids[0]},${ids[2]} --force`),
    'Acknowledged 2 messages from orders.\n',
  );
  assert.deepEqual(await cli.json('subscriptions ack orders --filter attributes:kind --force'), {
    messages: 1,
  });
  assert.equal(await cli.ok('pull orders'), 'b\n');
  assert.deepEqual(await cli.json('subscriptions purge orders --force'), { messages: 1 });
  assert.equal(await cli.backlogOf('orders'), 0);
});

cliTest('a dead letter is redriven to its own subscription only', async ({ cli, api }) => {
  const { topic } = await api.addQueue('orders');
  await api.addQueue('failed');
  await cli.ok('subscriptions create billing --topic orders --dead-letter-topic failed');
  await api.publish(topic, ['tea', poison('bad')]);
  await cli.ok('subscriptions dead-letter billing --filter attributes:kind --force');
  assert.equal(await cli.ok('pull billing'), 'tea\n');
  await cli.ok('publish failed stranger');

  await cli.fails('subscriptions redrive failed', 2, /"Redrive 1 message from failed\?"/);
  assert.match(
    await cli.ok('subscriptions redrive failed --force'),
    /^Redrove 1 message from failed\. Skipped 1; the first: /,
  );
  assert.equal(await cli.ok('pull billing --count 1'), 'bad\n');
  assert.equal(await cli.backlogOf('orders'), 2);
  assert.equal(await cli.backlogOf('failed'), 1);
});

cliTest('a seek says what returns and what goes', async ({ cli }) => {
  await cli.ok('topics create orders --message-retention-duration 1d');
  await cli.ok('subscriptions create orders --topic orders');
  await cli.ok('publish orders a b c');
  await cli.ok('pull orders --count 2');
  await cli.ok('snapshots create one-left --subscription orders');
  assert.equal(linesOf(await cli.ok('peek --topic orders --json')).length, 3);

  const seek = 'subscriptions seek orders';
  assert.match(
    await cli.ok(`${seek} --time -1h --dry-run`),
    /^Would move orders to \S+Z, bringing back 2 messages and dropping 0\.\n$/,
  );
  assert.equal(await cli.backlogOf('orders'), 1);
  await cli.ok(`${seek} --time 2020-01-01T01:00:00+01:00 --force`);
  assert.equal(await cli.backlogOf('orders'), 3);
  assert.deepEqual(await cli.json(`${seek} --snapshot one-left --force`), {
    returningMessages: 0,
    leavingMessages: 2,
  });
  assert.equal(await cli.backlogOf('orders'), 1);
});

cliTest('a paused subscription delivers nothing until it is resumed', async ({ cli, api }) => {
  const { topic, subscription } = await api.addQueue();
  await cli.ok('subscriptions pause orders');
  await api.publish(topic, ['tea']);
  assert.deepEqual(await api.pullNow(subscription), []);
  assert.match(
    await cli.ok('subscriptions describe orders'),
    /^Paused +yes\nBacklog +1 message, /m,
  );
  await cli.ok('subscriptions resume orders');
  assert.equal(await cli.ok('pull orders --count 1'), 'tea\n');
});

cliTest('top reports the largest backlog first, with rates and reasons', async ({ cli, api }) => {
  const { topic } = await api.addQueue('orders');
  await api.addQueue('idle');
  await api.publish(topic, numbered(1200));
  const rows = linesOf(await cli.ok('top --interval 100ms')).slice(3);
  assert.equal(rows.length, 2);
  assert.match(rows[0], /^orders +1,200 .* no subscriber$/);
  assert.match(rows[1], /^idle +0 +0 B +- +0 +0 +0 +0$/);

  const run = cli.start('top --json --topic orders --interval 100ms --count 10000');
  await run.shows(/"publishedPerSecond":0\.000/);
  await api.publish(topic, numbered(500));
  await run.shows(/"backlogMessages":1700.*"publishedPerSecond":[1-9]/);
  assert.doesNotMatch(run.stdout, /idle/);
  run.signal('SIGINT');
  assert.equal((await run.ended()).code, 130);
});

cliTest('on a terminal top is live, and q gives the screen back', async ({ cli, api }) => {
  const { topic } = await api.addQueue();
  const run = cli.startOnTerminal('tidings top --interval 100ms');
  await run.shows(/orders +0 /);
  await api.publish(topic, numbered(7));
  await run.shows(/orders +7 /);
  run.stdin.write('q');
  const { code, stdout } = await run.ended();
  assert.equal(code, 0);
  assert.ok(stdout.endsWith('\x1b[?25h\x1b[?1049l'));
});

cliTest('bench measures, and leaves nothing behind even if interrupted', async ({ cli }) => {
  const leftovers = async () => [
    ...(await cli.json('topics list')),
    ...(await cli.json('subscriptions list')),
  ];
  const result = await cli.json('bench --count 3000 --size 64');
  assert.equal(result.messages, 3000);
  assert.ok(result.receivedPerSecond > 0 && result.latencyP99Ms >= result.latencyP50Ms);
  assert.deepEqual(await leftovers(), []);

  const run = cli.start('bench --count 50000000 --size 8');
  await until('its topic and subscription', async () => (await leftovers()).length === 2);
  run.signal('SIGINT');
  assert.equal((await run.ended()).code, 130);
  assert.deepEqual(await leftovers(), []);
});
