// The tidings command's help, errors and completion.
import assert from 'node:assert/strict';

import { cliTest, linesOf } from './support/cli.js';
import { timed } from './support/waiting.js';

const commandsIn = (help) =>
  [...(/^Commands:\n(.*?)\n\n/ms.exec(help)?.[1] ?? '').matchAll(/^ {2}(\S+)/gm)].map((m) => m[1]);

cliTest('every command has help with an example of itself', async ({ cli }) => {
  const leaves = [];
  const visit = async (words) => {
    const help = await cli.ok([...words, '--help']);
    const children = commandsIn(help);
    for (const child of children) await visit([...words, child]);
    if (children.length > 0) return;
    leaves.push(words.join(' '));
    assert.match(help, new RegExp(`Examples:\n.*tidings ${words.join(' ')}`));
  };
  await visit([]);
  for (const noun of ['topics', 'subscriptions', 'snapshots', 'schemas']) {
    for (const verb of ['create', 'list', 'describe', 'update', 'delete']) {
      assert.ok(leaves.includes(`${noun} ${verb}`), `${noun} ${verb}`);
    }
  }
  assert.match(await cli.ok('help'), /Exit codes:/);
  assert.match(await cli.ok('--version'), /^tidings \d+\.\d+\.\d+\n$/);
});

cliTest('a wrong command line is named, and exits with 2', async ({ cli }) => {
  for (const [line, pattern] of [
    ['topic list', /no command "topic", only .*topics.*; see tidings --help/],
    ['topics create', /NAME is missing; see tidings topics create --help/],
    ['topics describe one two', /"two" is one argument too many/],
    ['topics delete orders --forc', /no flag --forc, but there is --force;/],
    ['topics delete orders --force=no', /--force takes no value/],
    ['topics create orders --labels team', /--labels has "team"; use KEY=VALUE/],
    ['topics create orders --message-encoding xml', /use json or binary/],
    ['topics create orders --schema order', /both --schema and --message-encoding/],
    ['topics create orders --message-retention-duration 1week', /use a duration such as/],
    ['topics create orders --message-retention-duration 1h2d', /use a duration such as/],
    ['topics create orders --message-retention-duration 99999999999d', /use a duration such as/],
    ['topics create orders --schema-project other', /--schema-project needs --schema;/],
    ['subscriptions create billing', /--topic is missing/],
    ['subscriptions create billing --topic', /--topic needs a value/],
    ['subscriptions seek billing --time 2027-01-05T09:30:00', /a time with its zone/],
    ['subscriptions ack billing --ids 1 --all', /--ids and --all do not go together/],
    ['subscriptions ack billing --filter= --force', /a value that is not empty/],
    ['subscriptions ack billing --force', /choose messages with/],
    ['pull billing --count 0', /a whole number from 1/],
    ['topics list --endpoint http://127.0.0.1:1', /use HOST:PORT/],
  ]) {
    await cli.fails(line, 2, pattern);
  }
});

cliTest('a flag may come anywhere, and beats its variable', async ({ cli, rpc }) => {
  await cli.ok('--project other topics create orders');
  await cli.ok('topics create refunds --project=other');
  assert.equal((await rpc.ListTopics({ project: 'projects/other' })).topics.length, 2);
  assert.deepEqual(await cli.json('topics list'), []);
});

cliTest('a broker that is down gives one line, quickly', async ({ cli, broker }) => {
  await broker.daemon.stop();
  for (const line of [
    'topics list',
    'publish orders tea',
    'pull billing --follow',
    'tail orders',
  ]) {
    const { seconds } = await timed(() =>
      cli.fails(line, 5, new RegExp(`cannot reach a broker at ${broker.address}; start tidingsd`)),
    );
    assert.ok(seconds < 10, `${line} took ${seconds} s`);
  }
});

cliTest('bash completes commands, flags and names', async ({ cli, api, broker }) => {
  await api.addQueue('orders');
  await api.addTopic('refunds');
  const offers = async (line) => {
    const { stdout } = await cli.shell(`source <(tidings completion bash)
      COMP_LINE='${line}' COMP_POINT=${line.length} _tidings tidings
      for word in "\${COMPREPLY[@]}"; do echo "$word"; done`);
    return linesOf(stdout);
  };
  assert.deepEqual(await offers('tidings top'), ['top', 'topics']);
  assert.deepEqual(await offers('tidings subscriptions re'), ['redrive', 'resume']);
  assert.deepEqual(await offers('tidings subscriptions update x --no-r'), [
    '--no-retain-acked-messages',
  ]);
  assert.deepEqual(await offers('tidings topics create x --message-encoding '), ['json', 'binary']);
  assert.deepEqual(await offers('tidings publish '), ['orders', 'refunds']);
  assert.deepEqual(await offers(`tidings --endpoint ${broker.address} pull o`), ['orders']);
  assert.deepEqual(await offers('tidings peek --topic r'), ['refunds']);
  assert.deepEqual(await offers('tidings publish --project other '), []);
});
