// tidings apply and export, and tidingsd --seed.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';

import { subscriptionName, topicName } from './support/api.js';
import { Broker } from './support/broker.js';
import { Cli, cliTest, linesOf } from './support/cli.js';
import { expectTexts } from './support/features.js';
import { range } from './support/messages.js';
import { refusal } from './support/refusal.js';
import { assertError, base64, Rest, restTest } from './support/rest.js';
import { scopedTest } from './support/scope.js';
import { shopTest, startForShop } from './support/shop.js';

const SHOP = readFileSync(new URL('support/shop.yaml', import.meta.url), 'utf8');
const QUEUE = 'topics:\n  - name: orders\nsubscriptions:\n  - name: billing\n    topic: orders\n';

function edited(text, old, replacement) {
  assert.ok(text.includes(old), old);
  return text.replace(old, replacement);
}

const changesOf = ({ changes }) => changes.map(({ action, resource }) => `${action} ${resource}`);

shopTest('a file is applied once, and a dry run only tells', async ({ cli, api, rpc }) => {
  const planned = await cli.ok('apply - --dry-run', SHOP);
  assert.match(planned, /^create projects\/shop\/topics\/orders\n {2}\+ labels:\n/m);
  assert.match(planned, /\nDry run: 11 to create, 1 to update, 0 unchanged\.\n$/);
  assert.equal(await cli.ok('export --all-projects'), '');

  const applied = await cli.ok('apply -', SHOP);
  assert.deepEqual(linesOf(applied).slice(0, -1), linesOf(planned).slice(0, -1));
  assert.equal(await cli.ok('apply -', SHOP), 'Nothing to change in 11 resources.\n');

  const billing = await rpc.GetSubscription({ subscription: subscriptionName('billing') });
  assert.equal(billing.ackDeadlineSeconds, 60);
  assert.equal(billing.deadLetterPolicy.deadLetterTopic, topicName('failed'));
  const [newest] = await cli.json('schemas list-revisions order');
  const { schemaSettings } = await rpc.GetTopic({ topic: topicName('orders') });
  assert.equal(schemaSettings.firstRevisionId, newest.revisionId);
  await api.publish(topicName('clicks'), ['tea']);
  await expectTexts(api, subscriptionName('clicks', 'audit'), ['TEA…']);
});

shopTest('an export makes the same resources on an empty broker', async ({ cli, scope }) => {
  await cli.ok('apply -', SHOP);
  const exported = await cli.ok('export --all-projects');
  assert.match(exported, /^ {2}- name: failed\n {2}- name: orders\n/m);
  assert.match(exported, /code: \|\n {12}function shout\(message\) \{\n/);
  assert.match(await cli.ok('apply - --prune', exported), /^Nothing to change/);

  const { cli: other } = await startForShop(scope);
  await other.ok('apply -', exported);
  assert.equal(await other.ok('export --all-projects'), exported);
  assert.match(await other.ok('apply -', SHOP), /^Nothing to change/);

  const audit = await cli.run('export --project audit');
  assert.match(audit.stderr, /needs "projects\/shop\/topics\/clicks", which is not in the file/);
});

shopTest('awkward text survives an export', async ({ cli, rpc }) => {
  const pieces = ['', ' ', '\t', '\n', '\n\n', '\r\n', '#', ': ', "'", '"', '\\', '\x1b', '\x85'];
  const texts = [
    ...pieces.flatMap((first) => pieces.map((last) => `${first}a\nb${last}`)),
    ...pieces.flatMap((piece) => [piece, `a${piece}`, `a\n${piece}\nb\n`, `a\n${piece}b`]),
    ...['null', '~', 'no', '1e3', 'inf', '---', '...', '- a', '*a', '\u2028', '\uFEFF', '\0'],
    '<<',
  ];
  const fields = Object.fromEntries(texts.map((text) => [text, { stringValue: text }]));
  const aiInference = {
    endpoint: 'projects/shop/locations/eu/endpoints/tagger',
    unstructuredInference: { parameters: { fields } },
  };
  await rpc.CreateTopic({ name: topicName('orders'), messageTransforms: [{ aiInference }] });
  const exported = await cli.ok('export');
  assert.doesNotMatch(exported, /[^\P{Cc}\n\t]/u);
  assert.match(await cli.ok('apply -', exported), /^Nothing to change/);
});

shopTest(
  'an update shows its diff, and what is left out goes back to its default',
  async (given) => {
    const { cli } = given;
    await cli.ok('apply -', SHOP);
    let revised = edited(SHOP, 'toUpperCase', 'toLowerCase');
    revised = edited(revised, '    <<: *patient\n', '');
    revised = edited(revised, '      attributes: { x-goog-version: v1beta2 }\n', '');
    revised = edited(revised, "'user:Bo@example.com', ", '');
    revised = edited(
      revised,
      '"default": ""}',
      '"default": ""}, {"name": "n", "type": "int", "default": 0}',
    );
    const diff = await cli.ok('apply -', revised);
    assert.match(diff, /\n {2}- +message.data = message.data.toUpperCase.*\n {2}\+ .*toLowerCase/);
    assert.match(diff, /\n {2}- ack_deadline_seconds: 60\n {2}\+ ack_deadline_seconds: 10\n/);
    assert.match(diff, /\n {2}- +- user:bo@example.com\n/);
    assert.match(diff, /\nApplied: 5 updated, 6 unchanged\.\n$/);
    assert.equal((await cli.json('schemas list-revisions order')).length, 3);
    assert.match(await cli.ok('apply -', revised), /^Nothing to change/);
  },
);

cliTest('nothing is deleted unless pruning is asked for, and confirmed', async ({ cli }) => {
  await cli.ok('topics create old elsewhere');
  await cli.ok('topics create kept --project other');
  const file = cli.file('queue.yaml', QUEUE);
  await cli.ok(['apply', file]);
  const topics = () => cli.ok('topics list --names');
  const unasked = await cli.run(['apply', file, '--prune']);
  assert.match(unasked.stderr, /delete projects\/shop\/topics\/old\n.*no terminal to ask/s);
  assert.deepEqual(changesOf(await cli.json(['apply', file, '--prune', '--dry-run'])), [
    `DELETE ${topicName('elsewhere')}`,
    `DELETE ${topicName('old')}`,
  ]);
  const orphaning = edited(QUEUE, 'name: orders', 'name: old');
  await cli.fails('apply - --prune --force', 2, /line 4: .*pruning would delete/, orphaning);
  await cli.ok('apply - --prune --force', '# Empty.\n');
  assert.equal(await topics(), 'elsewhere\nold\norders\n');

  const asking = cli.startOnTerminal(`tidings apply ${file} --prune`);
  await asking.shows(/delete 2 resources with any messages\? \[y\/N\]/);
  await cli.ok('topics create newer');
  asking.stdin.write('y\n');
  await asking.shows(/would delete "projects\/shop\/topics\/newer"/);
  assert.equal(await topics(), 'elsewhere\nnewer\nold\norders\n');

  await cli.ok(['apply', file, '--prune', '--force']);
  assert.equal(await topics(), 'orders\n');
  assert.equal(await cli.ok('topics list --names --project other'), 'kept\n');
});

// Lines to add to the last subscription of a good file, and what is said of the last of them.
const MISTAKES = [
  [
    '    ack_deadline: 30',
    /"ack_deadline" is not a key here; the nearest is ack_deadline_seconds$/m,
  ],
  ['    iam_polcy: {}', /the nearest is iam_policy$/m],
  ['topic: []', /the nearest is topics$/m],
  ['    topic: orders', /"topic" is set twice, first on line 5/],
  ['    retainAckedMessages: true\n    retain_acked_messages: true', /beside retainAckedMessages/],
  ['    ack_deadline_seconds: soon', /"soon" does not fit ack_deadline_seconds/],
  ['    message_retention_duration: 600', /with its unit/],
  ['    message_retention_duration: 1d-5h', /with its unit/],
  ['    retry_policy:', /or \{\} for none/],
  ['    filter: "attributes:a', /a quote opens here or below, and never closes/],
  ['\tfilter: a', /indent with spaces, not tabs/],
  ['    filter: !attributes:a', /put a value that starts with ! in quotes/],
  ['  - { name: billing, topic: orders }', /declared twice, first on line 4/],
  ['    ack_deadline_seconds: 5', /use 10 to 600/],
  ['    filter: attributes.tier ==', /filter/],
  ['    dead_letter_policy:\n      dead_letter_topic: nowhere', /nowhere" does not exist/],
  ['  - name: mail\n    topic: nowhere', /nowhere" does not exist/],
  ['    push_config:\n      push_endpoint: ftp://127.0.0.1/', /is refused/],
  ['    cloud_storage_config:\n      bucket: unmapped', /no bucket "unmapped"/],
  ['    message_transforms: [{ javascript_udf: { function_name: f, code: "f(" } }]', /SyntaxError/],
  ['    iam_policy: { bindings: [{ role: roles/none, members: [allUsers] }] }', /roles\/none/],
  ['schemas:\n  - name: order\n    type: AVRO\n    definition: "{"', /definition/],
];

cliTest(
  'a mistake is named with its line, and nothing is applied',
  async ({ cli }) => {
    for (const [lines, pattern] of MISTAKES) {
      const text = `${QUEUE}${lines}\n`;
      const { code, stderr } = await cli.run(['apply', cli.file('shop.yaml', text)]);
      assert.notEqual(code, 0, lines);
      assert.match(
        stderr,
        new RegExp(`^tidings: "shop.yaml", line ${linesOf(text).length}: .*\n$`),
      );
      assert.match(stderr, pattern);
    }
    assert.equal(await cli.ok('export'), 'project: shop\n');
  },
  { dev: false },
);

cliTest('each mistake has a line, but not those that follow from it', async ({ cli }) => {
  const text = edited(QUEUE, 'orders\n', 'orders\n    labels: { Team: a }\n  - name: ok\n');
  assert.match((await cli.run('apply -', text)).stderr, /^.*line 4: .*"ok".*\n$/);
  const { stderr } = await cli.run('apply -', edited(text, 'ok', 'fine\n    kms_key_name: k'));
  assert.match(stderr, /^tidings: .*line 3: .*Team.*\ntidings: .*line 5: kms_key_name.*\n$/);
});

shopTest('what cannot be updated is refused in words', async ({ cli }) => {
  await cli.ok('apply -', SHOP);
  const before = await cli.ok('export');
  const relabelled = edited(SHOP, 'team: sales', 'team: other');
  for (const [old, replacement, pattern] of [
    ['"gold"', '"tin"', /line 44: filter differs .* cannot be changed/],
    ['    topic: failed', '    topic: clicks', /line 53: topic differs .* cannot be changed/],
    ['type: AVRO', 'type: PROTOCOL_BUFFER', /line 10: type differs .* cannot be changed/],
    [
      '  {"name": "item", "type": "string"}',
      '  {"name": "item", "type": "int"}',
      /line 13: .*not compatible/,
    ],
  ]) {
    await cli.fails('apply -', 1, pattern, edited(relabelled, old, replacement));
  }
  assert.equal(await cli.ok('export'), before);
});

restTest('files that would take too much are refused', async ({ rest }) => {
  const doubling = range(40).map((i) => `x-${i + 1}: &a${i + 1} [*a${i}, *a${i}]\n`);
  for (const [text, pattern] of [
    [`x-0: &a0 tea\n${doubling.join('')}`, /with its aliases written out/],
    ['x-0: &a [*a]', /alias is inside what it stands for/],
    [`x-0: ${'['.repeat(100)}${']'.repeat(100)}`, /over 50 levels deep/],
    [`x-0: [${' '.repeat(2 ** 20 + 2 ** 13)}]`, /takes over 1 MiB/],
    [' '.repeat(2 ** 23 + 1), /over the limit of 8388608 bytes/],
    [',', /not YAML/],
  ]) {
    const response = rest.send('POST', ':applyResources', { file: base64(text) });
    await assertError(response, 'INVALID_ARGUMENT', pattern);
  }
});

shopTest('a file reads the same however it was saved', async ({ rest }) => {
  await rest.post(':applyResources', { file: base64(SHOP) });
  const windows = `\uFEFF${SHOP.replaceAll('\n', '\r\n')}`;
  for (const saved of [windows, Buffer.from(windows, 'utf16le'), SHOP.replaceAll('\n', '\r')]) {
    assert.deepEqual(await rest.post(':applyResources', { file: base64(saved) }), {
      unchanged: 11,
    });
  }
  const latin = rest.send('POST', ':applyResources', {
    file: base64(Buffer.from('project: thé', 'latin1')),
  });
  await assertError(latin, 'INVALID_ARGUMENT', /line 1: this is not UTF-8/);
});

scopedTest('a seed is in place when the port opens, and again changes nothing', async (scope) => {
  const broker = new Broker(scope, false);
  const cli = new Cli(scope, '');
  await broker.start(['--seed', cli.file('seed.yaml', `project: shop\n${QUEUE}`)]);
  await broker.api.publish(topicName('orders'), ['tea']);
  await broker.daemon.kill();

  cli.file('bad.yaml', `project: shop\n${edited(QUEUE, 'orders', 'extra')}    fliter: a\n`);
  const refused = scope.spawnDaemon([
    ...broker.storageFlags,
    '--listen',
    '127.0.0.1:0',
    '--seed',
    'bad.yaml',
  ]);
  assert.equal(await refused.ended(), 1);
  assert.match(refused.stderr, /"bad.yaml", line 7: .*the nearest is filter/);
  assert.match(refused.stderr, /start it once without one/);
  assert.equal(refused.stdout, '');

  await broker.start(['--seed', 'seed.yaml']);
  await expectTexts(broker.api, subscriptionName('billing'), ['tea']);
  assert.match(broker.daemon.stderr, /0 changed, 2 unchanged/);
  const { file } = await scope.own(new Rest(broker)).get(':exportResources');
  assert.equal(file, `project: shop\n\n${edited(QUEUE, 'subscriptions', '\nsubscriptions')}`);
});

scopedTest('the settings and destinations files name the nearest key too', async (scope) => {
  const cli = new Cli(scope, '');
  const said = (flag, text) =>
    refusal(scope, ['--dev', '--listen', '127.0.0.1:0', flag, cli.file('file.yaml', text)]);
  assert.match(await said('--config', '\ndata_dir: a'), /line 2: .*the nearest is data-dir\n/);
  const s3 = (entry) => `buckets:\n  lake:\n    s3: { ${entry} }`;
  assert.match(await said('--destinations', s3('regoin: a')), /line 3: "regoin" .*is region\n/);
  for (const slip of ['secret_access_key:hunter2', 'url: "\\hunter2"', 'url: *hunter2']) {
    assert.doesNotMatch(await said('--destinations', s3(slip)), /hunter2/);
  }
});
