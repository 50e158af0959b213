// tidings pull and tail.
import assert from 'node:assert/strict';

import { topicName } from './support/api.js';
import { cliTest, jsonLinesOf, linesOf } from './support/cli.js';
import { numbered, range } from './support/messages.js';
import { until } from './support/waiting.js';

cliTest('--count takes exactly that many, and leases no others', async ({ cli, api }) => {
  const { topic } = await api.addQueue();
  const texts = numbered(3000);
  await api.publish(topic, texts);
  const taken = linesOf((await cli.ok('pull orders')) + (await cli.ok('pull orders --count 1500')));
  assert.equal(taken.length, 1501);
  const { statistics } = await cli.json('subscriptions describe orders');
  assert.equal(statistics.backlogMessages, 1499);
  assert.equal(statistics.deliveredMessages, 1501);

  assert.deepEqual([...taken, ...linesOf(await cli.ok('pull orders --all'))].sort(), texts);
  assert.deepEqual(await cli.run('pull orders'), {
    code: 0,
    stdout: '',
    stderr: 'No message is ready.\n',
  });
  await cli.fails('pull nowhere', 3, /nowhere/);
  await cli.fails('pull nowhere --follow', 3, /nowhere/);
});

cliTest('--count waits for its messages, until --timeout', async ({ cli, api }) => {
  const { topic } = await api.addQueue();
  const run = cli.start('pull orders --count 2');
  await api.publish(topic, ['tea']);
  await run.shows(/tea/);
  await api.publish(topic, ['milk']);
  assert.deepEqual(await run.ended(), { code: 0, stdout: 'tea\nmilk\n', stderr: '' });
  await cli.fails('pull orders --count 1 --timeout 100ms', 6, /time ran out; pulled 0 messages/);
});

cliTest('what pull --json writes, publish --json reads back unchanged', async ({ cli, api }) => {
  const source = await api.addQueue('source', { enableMessageOrdering: true });
  const copy = await api.addQueue('copy', { enableMessageOrdering: true });
  const awkward = '"\\\n\t\0\x1b\x7f\u009b\u2028é😀';
  const messages = [
    { data: Buffer.from(range(256)), attributes: {} },
    { data: Buffer.alloc(0), attributes: { [awkward]: awkward, empty: '' } },
    { data: Buffer.from('\ufeffa\r\n'), attributes: { a: '1' } },
    { data: Buffer.alloc(3_000_000, 0xfb), attributes: {} },
  ].map((message) => ({ ...message, orderingKey: awkward }));
  await api.publish(source.topic, messages);

  const piped = await cli.shell(
    'tidings pull source --count 4 --json | tidings publish copy --json',
  );
  assert.deepEqual(piped, { code: 0, stdout: '{"published":4}\n', stderr: '' });
  const copies = [];
  await api.drain(copy.subscription, 4, (received) => {
    for (const { message } of received) {
      const { data, attributes, orderingKey } = message;
      copies.push({ data: Buffer.from(data), attributes: { ...attributes }, orderingKey });
    }
    return api.ack(copy.subscription, received);
  });
  assert.deepEqual(copies, messages);
});

cliTest('--all drains a subscription with ordering and exactly-once', async ({ cli, api }) => {
  await api.addQueue('orders', { enableMessageOrdering: true, enableExactlyOnceDelivery: true });
  const lines = `${numbered(3000).join('\n')}\n`;
  await cli.ok('publish orders --ordering-key customer-42', lines);
  assert.equal(await cli.ok('pull orders --all'), lines);
  assert.equal(await cli.backlogOf('orders'), 0);
});

cliTest('a signal does not cut a message in two', async ({ cli, api }) => {
  const { topic } = await api.addQueue();
  await api.publish(topic, ['x'.repeat(1_000_000)]);
  // The reader takes one byte, so that the signal comes in mid-write.
  const { stdout } = await cli.shell(`mkfifo out
    tidings pull orders --follow > out &
    exec 3< out
    head -c 1 <&3
    kill -TERM $!
    cat <&3`);
  assert.equal(stdout.length, 1_000_001);
});

cliTest('a signal ends a pull whose reader is stuck, and acks what it read', async (given) => {
  const { cli, api } = given;
  const { topic } = await api.addQueue();
  const texts = numbered(1000, 'x'.repeat(100));
  await api.publish(topic, texts);
  const { stdout, stderr } = await cli.shell(`mkfifo out
    tidings pull orders --all > out &
    exec 3< out
    for line in 1 2 3; do read -r <&3; done
    kill -TERM $!
    wait $!
    echo "exit $?" >&2
    cat <&3`);
  assert.equal(stderr, 'tidings: interrupted; pulled 3 messages\nexit 130\n');
  assert.match(stdout, /^(x{100}\d{7}\n)+$/);
  assert.deepEqual(linesOf(await cli.ok('pull orders --all')).sort(), texts.slice(3));
});

for (const mode of ['--all', '--follow']) {
  cliTest(`with ${mode}, output that nobody took loses nothing`, async ({ cli, api }) => {
    const { topic } = await api.addQueue();
    await api.publish(topic, numbered(100));
    for (const [output, code] of [
      ['| true', 141],
      ['| head -c 1', 141], // It leaves the rest in the pipe, where every write succeeded.
      ['> /dev/full', 1],
      ['>&-', 1],
    ]) {
      assert.equal((await cli.shell(`tidings pull orders ${mode} ${output}`)).code, code, output);
      assert.equal(await cli.backlogOf('orders'), 100, output);
    }
    assert.equal(linesOf(await cli.ok('pull orders --count 100')).length, 100);
    const { statistics } = await cli.json('subscriptions describe orders');
    assert.equal(statistics.redeliveredMessages, 0);
  });
}

cliTest(
  '--follow outlasts a restart of the broker, and ends on a signal',
  async ({ cli, api, broker }) => {
    const { topic } = await api.addQueue();
    const run = cli.start('pull orders --follow');
    await api.publish(topic, ['tea']);
    await run.shows(/tea/);
    await broker.crashAndRestart();
    await api.publish(topic, ['milk']);
    await run.shows(/milk/);
    run.signal('SIGTERM');
    assert.equal((await run.ended()).code, 0);
    assert.equal(await cli.backlogOf('orders'), 0);
  },
  { dev: false },
);

cliTest(
  '--count outlasts an outage of the broker',
  async ({ cli, api, broker }) => {
    const { topic } = await api.addQueue();
    const run = cli.start('pull orders --count 2');
    await api.publish(topic, ['tea']);
    await until('the ack', async () => (await cli.backlogOf('orders')) === 0);
    await broker.daemon.kill();
    await run.shows(/Waiting for the broker/);
    await broker.start();
    await api.publish(topic, ['milk']);
    const { code, stdout } = await run.ended();
    assert.deepEqual({ code, stdout }, { code: 0, stdout: 'tea\nmilk\n' });
  },
  { dev: false },
);

cliTest("users' text cannot steer a terminal", async ({ cli, api }) => {
  const { topic } = await api.addQueue();
  const data = Buffer.concat([Buffer.from('\x1b[2J\u009b\u202eé\n'), Buffer.from([0xff])]);
  await api.publish(topic, [{ data, attributes: { title: '\x1b]0;x\x07' } }]);
  for (const command of ['peek orders', 'pull orders']) {
    const { stdout } = await cli.startOnTerminal(`tidings ${command}`).ended();
    assert.ok(stdout.includes(String.raw`\x1b[2J\xc2\x9b\xe2\x80\xaeé\n\xff`), stdout);
    assert.ok(stdout.includes(String.raw`title=\x1b]0;x\x07`), stdout);
  }
  await cli.fails(['\x1b[2J'], 2, /no command "\\x1b\[2J"/);
});

const subscriptionsOf = async (rpc) =>
  (await rpc.ListTopicSubscriptions({ topic: topicName('orders') })).subscriptions;

for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
  cliTest(`tail takes nothing, and cleans up on ${signal}`, async ({ cli, api, rpc }) => {
    const { topic, subscription } = await api.addQueue();
    const run = cli.start('tail orders --json --filter attributes:tier');
    await run.shows(/Watching orders/);
    const temporary = (await cli.json('subscriptions list')).find(({ name }) => /tail/.test(name));
    assert.equal(temporary.messageRetentionDuration, '600s');
    assert.deepEqual(temporary.expirationPolicy, { ttl: '86400s' });

    const [, id] = await api.publish(topic, ['tea', { attributes: { tier: 'gold' } }]);
    await run.shows(/gold/);
    run.signal(signal);
    const { code, stdout } = await run.ended();
    assert.equal(code, 0);
    assert.deepEqual(
      jsonLinesOf(stdout).map(({ messageId }) => messageId),
      [id],
    );
    assert.deepEqual(await subscriptionsOf(rpc), [subscription]);
    assert.equal(await cli.backlogOf('orders'), 2);
  });
}

cliTest('tail cleans up when its reader leaves, though the topic is silent', async (given) => {
  const { cli, api, rpc } = given;
  const topic = await api.addTopic('orders');
  const piped = cli.shell('tidings tail orders | head -n 1');
  await until('the subscription', async () => (await subscriptionsOf(rpc)).length > 0);
  await api.publish(topic, ['tea']);
  const { code, stdout } = await piped;
  assert.deepEqual({ code, stdout }, { code: 141, stdout: 'tea\n' });
  assert.deepEqual(await subscriptionsOf(rpc), []);
});

cliTest('tail --since begins with what the topic retains', async ({ cli, rpc }) => {
  await cli.ok('topics create orders');
  await cli.fails('tail orders --since -1h', 2, /needs a topic with a --message-retention/);
  await cli.ok('topics update orders --message-retention-duration 1h');
  await cli.ok('publish orders tea milk sugar');
  assert.equal(await cli.ok('tail orders --since -1h --count 2'), 'tea\nmilk\n');
  assert.deepEqual(await subscriptionsOf(rpc), []);
});
