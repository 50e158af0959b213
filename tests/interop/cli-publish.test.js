// tidings publish.
import assert from 'node:assert/strict';

import { cliTest, jsonLinesOf } from './support/cli.js';
import { numbered, textsOf } from './support/messages.js';
import { AVRO_ORDER, JSON_ORDER } from './support/schemas.js';

// The data that is waiting, oldest first.
async function waiting(cli) {
  const messages = jsonLinesOf(await cli.ok('peek orders --all --json'));
  return messages.map(({ data }) => Buffer.from(data, 'base64'));
}

async function takeTexts(cli) {
  const texts = (await waiting(cli)).map(String);
  await cli.ok('subscriptions purge orders --force');
  return texts;
}

cliTest('arguments are messages, with attributes and a key', async ({ cli, api }) => {
  const { subscription } = await api.addQueue();
  const flags = '--attribute tier=gold,sum=a=b --attribute ^;^list=1,2 --ordering-key k';
  assert.equal(
    await cli.ok(`publish orders ${flags} [1,2] top -- -5`),
    'Published 3 messages to orders.\n',
  );
  const received = await api.pullAll(subscription, 3);
  assert.deepEqual(textsOf(received), ['-5', '[1,2]', 'top']);
  assert.deepEqual(received[0].message.attributes, { tier: 'gold', sum: 'a=b', list: '1,2' });
  assert.equal(received[0].message.orderingKey, 'k');
  await cli.fails('publish nowhere tea', 3, /nowhere.*published 0 messages/);
  await cli.fails('publish orders --file none.txt', 2, /cannot open none.txt: No such file/);
});

cliTest('a file gives the same messages however it was saved', async ({ cli, api }) => {
  await api.addQueue();
  for (const [flags, one, two] of [
    [[], 'tea', ' crème '],
    [['--json'], '{"text": "tea"}', '{"data": "IGNyw6htZSA="}'],
  ]) {
    const publish = ['publish', 'orders', ...flags];
    for (const content of [
      `${one}\n${two}\n`,
      `${one}\n${two}`,
      `\ufeff${one}\r\n${two}\r\n`,
      `\n${one}\n\r\n  \n${two}\n\n`,
    ]) {
      await cli.ok([...publish, '--file', cli.file('saved', content)]);
      assert.deepEqual(await takeTexts(cli), ['tea', ' crème ']);
    }
    for (const [content, cause] of [
      [Buffer.from(`\ufeff${one}\n`, 'utf16le'), /line 1 is UTF-16/],
      [Buffer.from(`${one}\n`, 'utf16le'), /line 1 has a NUL byte, as UTF-16/],
      [Buffer.from('crème\n', 'latin1'), /line 1 is not UTF-8/],
      [`${one}\r${two}\r`, /line 1 has a carriage return/],
    ]) {
      await cli.fails(publish, 2, cause, content);
    }
    assert.deepEqual(await waiting(cli), []);
  }
});

cliTest('--raw and --whole keep every byte', async ({ cli, api }) => {
  await api.addQueue();
  const bytes = Buffer.from('\xff\xfe\x00\r\n \n', 'latin1');
  await cli.ok('publish orders --raw', bytes);
  await cli.ok('publish orders --whole', bytes);
  assert.deepEqual(await waiting(cli), [bytes.subarray(0, 4), Buffer.from(' '), bytes]);
});

cliTest('a bad line is named, with all before it published and none after', async (given) => {
  const { cli, api } = given;
  await api.addQueue();
  const good = numbered(2500);
  const lines = good.map((text) => `${JSON.stringify({ text })}\n`).join('');
  for (const [bad, cause] of [
    ['{"text": "tea"', 'is not a JSON object'],
    ['{"item": "tea"}', 'has the field "item"'],
    ['{"data": "two more tea"}', 'has "data" that is not padded base64'],
    ['{"text": "a", "data": "YQ=="}', 'has more than one'],
    ['{"text": "a", "attributes": {"count": 2}}', 'has an attribute "count" that is not a string'],
    ['{"text": "a", "attributes": {"google": "x"}}', 'was refused: .*reserved'],
    ['{}', 'was refused: '],
  ]) {
    const pattern = new RegExp(`line 2502 ${cause}.*; published 2,500 messages before it\n`);
    await cli.fails('publish orders --json', 2, pattern, `${lines}\n${bad}\n${lines}`);
    assert.deepEqual(await takeTexts(cli), good);
  }
});

cliTest("so is a line that the topic's schema refuses", async ({ cli }) => {
  await cli.ok('schemas create order --type avro --definition-file -', AVRO_ORDER);
  await cli.ok('topics create orders --schema order --message-encoding json');
  await cli.ok('subscriptions create orders --topic orders');
  const good = `${JSON_ORDER}\n`.repeat(2500);
  await cli.fails(
    'publish orders',
    2,
    /line 2501 was refused: .*Order\.count.*; published 2,500 messages before it/,
    `${good}{"item": "tea"}\n${good}`,
  );
  assert.equal(await cli.backlogOf('orders'), 2500);
});

cliTest('a line that is too long is refused before it ends', async ({ cli, api }) => {
  await api.addQueue();
  const run = cli.start('publish orders');
  run.stdin.write(`tea\n${'x'.repeat(10_000_001)}`);
  const { code, stderr } = await run.ended();
  assert.match(stderr, /line 2 is too long .* 10,000,000 bytes; published 1 message before it/);
  assert.equal(code, 2);
});

cliTest('lines go as they come, and an interruption says how many went', async ({ cli, api }) => {
  const { subscription } = await api.addQueue();
  const run = cli.start('publish orders');
  run.stdin.write('tea\n');
  assert.deepEqual(textsOf(await api.pullAll(subscription, 1)), ['tea']);
  run.signal('SIGINT');
  const { code, stderr } = await run.ended();
  assert.match(stderr, /stopped at line 2: interrupted; published 1 message before it/);
  assert.equal(code, 130);
});

cliTest('a refusal ends the command though its input stays open', async ({ cli }) => {
  const run = cli.start('publish nowhere');
  run.stdin.write('tea\n');
  assert.equal((await run.ended()).code, 3);
});

cliTest(
  'a crash of the broker in mid-stream costs no line and doubles none',
  async ({ cli, api, broker }) => {
    const { subscription } = await api.addQueue();
    const texts = numbered(20_000);
    const run = cli.start('publish orders');
    run.stdin.write(`${texts.slice(0, 10_000).join('\n')}\n`);
    assert.notEqual((await api.pull(subscription, { maxMessages: 1 })).length, 0);
    await broker.crashAndRestart();
    run.stdin.end(texts.slice(10_000).join('\n'));
    assert.equal((await run.ended()).stdout, 'Published 20,000 messages to orders.\n');
    assert.deepEqual(await takeTexts(cli), texts);
  },
  { dev: false },
);

cliTest('a closed standard input is an error', async ({ cli, api }) => {
  await api.addQueue();
  const { code, stderr } = await cli.shell('tidings publish orders <&-');
  assert.equal(code, 1);
  assert.match(stderr, /cannot read standard input/);
});
