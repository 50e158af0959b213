// The broker reads the usual publish body by a shortcut, and any other with Protobuf's JSON parser.
// A body that also names its topic is not usual, so each one here is read both ways.
import assert from 'node:assert/strict';

import { topicName } from './support/api.js';
import { range } from './support/messages.js';
import { restTest } from './support/rest.js';

const SEED = 20_270_101;

// Returns the error's status, or the messages as they are delivered.
async function outcomeOf(api, rest, subscription, body) {
  const { json } = await rest.send('POST', '/topics/orders:publish', body);
  if (json.error) return json.error.status;
  const received = await api.pullAll(subscription, json.messageIds.length);
  return received.map(({ message: { data, attributes, orderingKey } }) => ({
    data: Buffer.from(data).toString('hex'),
    attributes: { ...attributes },
    orderingKey,
  }));
}

// Each of `lists` is the JSON text of a request's messages. Returns the outcomes.
async function readBothWays({ api, rest }, lists) {
  const { subscription } = await api.addQueue();
  const outcomes = [];
  const disagreements = [];
  for (const list of lists) {
    const read = (more) => outcomeOf(api, rest, subscription, `{"messages": ${list}${more}}`);
    const [quick, general] = [await read(''), await read(`, "topic": "${topicName('orders')}"`)];
    outcomes.push(quick);
    if (JSON.stringify(quick) !== JSON.stringify(general))
      disagreements.push({ list, quick, general });
  }
  assert.deepEqual(disagreements, []);
  return outcomes;
}

function randomSource(seed) {
  let state = seed;
  const below = (limit) => (state = (state * 48_271) % 2_147_483_647) % limit;
  return { below, pick: (choices) => choices[below(choices.length)] };
}

restTest('random messages arrive as they were sent', async (context) => {
  const { below, pick } = randomSource(SEED);
  const characters = [...'az09 "\\/\n\0\x7fé\u2028\u2603\u{1F375}'];
  const text = () =>
    range(1 + below(6))
      .map(() => pick(characters))
      .join('');
  const messages = range(400).map((index) => ({
    data: Buffer.from(range(1 + (index % 200)).map(() => below(256))),
    attributes: Object.fromEntries(range(below(3)).map((key) => [`k${key}${text()}`, text()])),
  }));
  const unit = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  const write = ({ data, attributes }) => {
    const message = { data: data.toString(pick(['base64', 'base64url'])), attributes };
    const json = JSON.stringify(message, null, below(3));
    return pick([json, json.replace(/[/\x7f-\uffff]/g, unit)]);
  };
  const [outcome] = await readBothWays(context, [`[${messages.map(write)}]`]);
  assert.deepEqual(
    outcome,
    messages.map(({ data, attributes }) => ({
      data: data.toString('hex'),
      attributes,
      orderingKey: '',
    })),
  );
});

restTest('damaged base64 is read the same both ways', async (context) => {
  const { below, pick } = randomSource(SEED);
  const damaged = range(120).map(() => {
    const bytes = Buffer.from(range(below(120)).map(() => below(256)));
    const text = [...bytes.toString(pick(['base64', 'base64url']))];
    text.splice(below(text.length + 1), below(2), ...pick(['', ...'=.+/-_ \n\0,:@[`{é']));
    return JSON.stringify([{ data: text.join('') }]);
  });
  const outcomes = await readBothWays(context, damaged);
  assert.ok(outcomes.includes('INVALID_ARGUMENT') && outcomes.some(Array.isArray));
});

restTest('odd bodies are read the same both ways', async (context) => {
  const data = [
    '',
    'QQ',
    'QQ=',
    'QQ==',
    'QQ===',
    'QR==',
    'Q',
    '====',
    'QQ==QQ==',
    'QUJD\\r\\nQUJD',
  ];
  const messages = [
    ...data.map((text) => `{"data": "${text}", "attributes": {"a": "b"}}`),
    '{}',
    'null',
    '[]',
    '{"data": null, "attributes": {"a": ""}}',
    '{"data": 7}',
    '{"data": "QQ==", "data": "Qg=="}',
    '{"data": "QQ==", "data": ""}',
    '{"data": "QQ==", "attributes": null}',
    '{"data": "QQ==", "attributes": {}}',
    '{"data": "QQ==", "colour": "red"}',
    '{"data": "QQ==", "messageId": "7"}',
    '{"data": "QQ==", "orderingKey": "a", "ordering_key": "b"}',
    '{"data": "QQ==", "orderingKey": "a", "orderingKey": ""}',
    '{"d\\u0061ta": "QQ==", "ordering_key": "k"}',
    '{"attributes": {"a": "1", "a": "2"}}',
    '{"attributes": {"a": "1"}, "attributes": {"b": "2"}}',
    '{"attributes": {"a": "1"}, "attributes": {"a": "2"}}',
    '{"attributes": {"": "1"}}',
    '{"attributes": {"a": 1}}',
    '{"attributes": {"a": null}}',
    '{"attributes": {"a": "\\ud83c"}}',
    '{"attributes": {"a": "\\udf75"}}',
    '{"attributes": {"a": "\\uffff"}}',
    '{"attributes": {"goog": "1"}}',
  ];
  const lists = [...messages.map((message) => `[${message}]`), '[]', 'null', '{"data": "QQ=="}'];
  const outcomes = await readBothWays(context, lists);
  assert.ok(outcomes.includes('INVALID_ARGUMENT') && outcomes.some(Array.isArray));
});
