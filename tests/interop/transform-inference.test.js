// Inference transforms, against a model on loopback.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import path from 'node:path';

import { topicName } from './support/api.js';
import { brokerTest } from './support/broker.js';
import { untilStatistics } from './support/exports.js';
import {
  addQueueWithDeadLetters,
  backoff,
  expectNothing,
  expectTexts,
  keyed,
  ORDERED,
  purge,
  tagged,
} from './support/features.js';
import { numbered, textOf } from './support/messages.js';
import {
  answerAsModel,
  answerJson,
  CHAT,
  chatError,
  inference,
  MODEL_KEY,
  PREDICT,
  prompt,
  replyIn,
  startWithModel,
  vertexError,
} from './support/model-server.js';
import { keepWaiting, makeAuthority } from './support/push-endpoint.js';
import { Rest } from './support/rest.js';
import { scopedTest } from './support/scope.js';
import { assertStatus } from './support/statuses.js';
import { addTransformedTopic, running, script } from './support/transforms.js';
import { until } from './support/waiting.js';

const CHATS = running(inference(CHAT));
const RATE_LIMITED = chatError('requests', 'rate_limit_exceeded');

function modelTest(name, body, mapping) {
  scopedTest(name, async (scope) => body({ scope, ...(await startWithModel(scope, mapping)) }));
}

modelTest('a request is the data and the parameters, and its answer joins it', async (context) => {
  const { scope, broker, api, model } = context;
  const parameters = { max_tokens: 25, temperature: 0.5, stop: ['"'], tools: { a: null } };
  await scope.own(new Rest(broker)).put('/topics/orders', {
    ...running(inference(CHAT, { unstructuredInference: { parameters } })),
  });
  const topic = topicName('orders');
  const subscription = await api.addSubscription('billing', topic);
  const data = prompt('tea', { temperature: 1 }).replace('{', '{"seed":12345678901234567890123,');
  await api.publish(topic, [{ ...tagged(` ${data}\n`, { a: 'b' }), orderingKey: 'key' }]);
  const [request] = model.pushes;
  assert.equal(request.headers['content-type'], 'application/json');
  assert.deepEqual(request.json, { ...parameters, model: 'small', ...JSON.parse(data) });
  assert.match(`${request.body}`, /"seed":12345678901234567890123,.*"max_tokens":25,/);

  const [received] = await api.pullAll(subscription, 1);
  assert.ok(textOf(received).startsWith(`{"original_message":${data},"model_output":{`));
  assert.equal(replyIn(received), 'aet');
  assert.deepEqual(
    [received.message.attributes, received.message.orderingKey],
    [{ a: 'b' }, 'key'],
  );

  await api.publish(topic, [prompt('tea', { model: 'large' })]);
  assert.equal(model.pushes[1].json.model, 'large');
});

scopedTest('functions prepare a raw prediction over HTTPS, and trim it', async (scope) => {
  const authority = makeAuthority(scope.folder);
  const { api, model } = await startWithModel(
    scope,
    { ca_file: authority.file },
    authority.issue(),
  );
  const { topic, subscription } = await api.addQueue(
    'orders',
    running(
      script('return { data: `{"instances": [${message.data}]}` }', 'ask'),
      inference(PREDICT),
      script('return { data: `${JSON.parse(message.data).model_output.predictions}` }', 'trim'),
    ),
  );
  await api.publish(topic, ['1,2', '21']);
  await expectTexts(api, subscription, ['2,4', '42']);
  assert.deepEqual(Object.keys(model.pushes[0].json), ['instances']);
});

modelTest('a model must be mapped for the project', async ({ api }) => {
  const create = (project, transform) => () =>
    api.rpc.CreateTopic({ name: topicName('orders', project), ...running(transform) });
  await assertStatus('FAILED_PRECONDITION', create('shop', inference(`${PREDICT}0`)));
  await assertStatus('FAILED_PRECONDITION', create('other', inference(PREDICT)));
  const serviceAccountEmail = 'models@shop.iam.gserviceaccount.com';
  await assertStatus('UNIMPLEMENTED', create('shop', inference(PREDICT, { serviceAccountEmail })));
});

brokerTest(
  '--dev accepts any model, and passes messages on unchanged',
  async ({ broker, api }) => {
    const { topic, subscription } = await addTransformedTopic(api, 'orders', [inference(CHAT)]);
    await until('the warning', () => broker.daemon.stderr.includes(`unmapped model "${CHAT}"`));
    await api.publish(topic, ['tea']);
    await expectTexts(api, subscription, ['tea']);
  },
  { dev: true },
);

modelTest("a model's errors fail a publish, each with its code", async (context) => {
  const { broker, api, model } = context;
  const { topic, subscription } = await addTransformedTopic(api, 'orders', [inference(CHAT)]);
  const refused = (data, code, details) =>
    assert.rejects(api.publish(topic, [data]), { code, details });
  for (const data of ['tea', '[1]', '{} {}', '{"a":']) await refused(data, 3, /not a JSON object/);
  assert.equal(model.pushes.length, 0);
  await refused('{}', 3, /400 \(missing_required_parameter\)$/);

  const cases = [
    [
      401,
      chatError('invalid_request_error', 'invalid_api_key', MODEL_KEY),
      9,
      /\(invalid_api_key\);/,
    ],
    [404, [vertexError(404, 'NOT_FOUND')], 3, /404 \(NOT_FOUND\)$/],
    [500, chatError('server_error', null), 14, /500 \(server_error\)$/],
    [502, '<html>', 14, /502$/],
    [200, 'data: {}\n\n', 3, /not JSON/],
    [200, `"${'x'.repeat(11e6)}"`, 3, /too large/],
  ];
  for (const [status, body, code, details] of cases) {
    model.handle = (request) => answerJson(request, status, body);
    await refused(prompt('tea'), code, details);
  }
  model.handle = ({ response }) =>
    response.writeHead(200, { 'Content-Length': 9 }).write('123', () => response.destroy());
  await refused(prompt('tea'), 14, /broke off/);
  await model.close();
  await refused(prompt('tea'), 14, /out of reach/);
  await expectNothing(api, subscription);
  assert.ok(!broker.daemon.stderr.includes(MODEL_KEY));
});

modelTest('after a 429 the calls wait as long as it says', async ({ api, model }) => {
  const { topic } = await addTransformedTopic(api, 'orders', [inference(CHAT)]);
  model.handle = (request) => {
    model.handle = answerAsModel;
    answerJson(request, 429, RATE_LIMITED, { 'Retry-After': '1' });
  };
  await api.publish(topic, [prompt('tea')]);
  const [refused, repeated] = model.pushes;
  assert.ok(repeated.at - refused.at >= 990);
});

for (const [how, end] of [
  ['hangs up on', 'destroy'],
  ['resets the connection on', 'resetAndDestroy'],
]) {
  scopedTest(`a message that a model ${how} holds back no other`, async (scope) => {
    const { api, model } = await startWithModel(scope, { max_concurrency: 1 });
    const fields = { ...CHATS, ...backoff(0.01, 0.01) };
    const { topic, subscription, dead } = await addQueueWithDeadLetters(api, fields);
    model.handle = (request) =>
      request.json.messages[0].content === 'poison'
        ? request.response.socket[end]()
        : answerAsModel(request);
    await api.publish(topic, [prompt('poison'), prompt('tea')]);
    const [received] = await api.stream(subscription).receive(1);
    assert.equal(replyIn(received), 'aet');
    const [{ message }] = await expectTexts(api, dead.subscription, [prompt('poison')]);
    assert.match(message.attributes.CloudPubSubDeadLetterSourceSMTErrorMessage, /hung up/);
  });
}

modelTest('on a subscription a 500 costs an attempt, and an overload none', async (context) => {
  const { broker, api, model } = context;
  const fields = { ...CHATS, ...backoff(0.01, 0.01) };
  const { topic, subscription, dead } = await addQueueWithDeadLetters(api, fields);
  const stream = api.stream(subscription);
  model.handle = (request) => answerJson(request, 500, vertexError(500, 'INTERNAL'));
  await api.publish(topic, [prompt('poison')]);
  const [{ message }] = await expectTexts(api, dead.subscription, [prompt('poison')]);
  assert.match(message.attributes.CloudPubSubDeadLetterSourceSMTErrorMessage, /500 \(INTERNAL\)/);
  assert.equal(model.pushes.length, 5);

  model.handle = (request) => answerJson(request, 503, vertexError(503, 'UNAVAILABLE'));
  await api.publish(topic, [prompt('tea')]);
  await untilStatistics(broker, subscription, ({ lastDeliveryError }) =>
    lastDeliveryError.message.includes('503 (UNAVAILABLE)'),
  );
  model.handle = answerAsModel;
  const [received] = await stream.receive(1);
  assert.deepEqual([replyIn(received), received.deliveryAttempt], ['aet', 1]);
});

modelTest(
  'calls are bounded, and their order of answering changes nothing',
  async ({ api, model }) => {
    const { topic } = await addTransformedTopic(api, 'orders', [inference(CHAT)]);
    const subscription = await api.addSubscription('ordered', topic, ORDERED);
    model.handle = keepWaiting;
    const texts = numbered(12);
    const published = texts.map((text) => api.publish(topic, keyed('key', [prompt(text)])));
    for (let count = 3; count <= 12; count += 3) {
      await model.receive(count);
      await api.addTopic(`pause${count}`); // Time enough for a fourth call to show.
      assert.equal(model.pushes.length, count);
      model.pushes.slice(-3).reverse().forEach(answerAsModel);
    }
    await Promise.all(published);
    const received = await api.pullAll(subscription, 12);
    assert.deepEqual(
      received.map((each) => [...replyIn(each)].reverse().join('')),
      texts,
    );
  },
  { max_concurrency: 3 },
);

modelTest('a lease outlasts a slow model, and a closed stream gives it back', async (context) => {
  const { broker, api, model } = context;
  const fields = { ...CHATS, ackDeadlineSeconds: 10 };
  const { topic, subscription } = await addQueueWithDeadLetters(api, fields);
  model.handle = keepWaiting;
  const closed = api.stream(subscription);
  await api.publish(topic, [prompt('tea')]);
  await model.receive(1);
  await closed.closeAndWait();

  const stream = api.stream(subscription, { streamAckDeadlineSeconds: 10 });
  const [, slow] = await model.receive(2);
  await until('the ack deadline', () => performance.now() - slow.at > 10_500);
  answerAsModel(slow);
  const [received] = await stream.receive(1);
  assert.deepEqual([received.deliveryAttempt, model.pushes.length], [1, 2]);

  await api.publish(topic, [prompt('jam')]);
  await model.receive(3);
  await broker.daemon.stop();
});

modelTest('what a seek has purged is not delivered when the model answers', async (context) => {
  const { api, model } = context;
  const { topic, subscription } = await api.addQueue('orders', CHATS);
  model.handle = keepWaiting;
  const pulled = api.pull(subscription);
  await api.publish(topic, [prompt('old')]);
  await model.receive(1);
  await purge(api, subscription);
  await api.publish(topic, [prompt('new')]);
  (await model.receive(2)).forEach(answerAsModel);
  assert.deepEqual((await pulled).map(replyIn), ['wen']);
});

scopedTest('a mistake in a mapping stops the start, and quotes no secret', async (scope) => {
  const url = 'http://127.0.0.1/predict';
  const models = {
    a: {},
    b: { raw_predict_url: `ftp://user:${MODEL_KEY}@127.0.0.1/` },
    c: { raw_predict_url: url, headers: { [`Authorization: ${MODEL_KEY}`]: '' } },
    d: { raw_predict_url: url, headers: { Authorization: `${MODEL_KEY}\n` } },
    e: { raw_predict_url: url, max_concurrency: 1001 },
    f: { raw_predict_url: url, ca_file: 'missing.pem' },
  };
  for (const model of Object.values(models)) model.projects = ['shop'];
  const file = path.join(scope.folder, 'models.yaml');
  writeFileSync(file, JSON.stringify({ models }, null, 2), { mode: 0o600 });
  const daemon = scope.spawnDaemon(['--dev', '--listen=127.0.0.1:0', `--destinations=${file}`]);
  assert.equal(await daemon.ended(), 1);
  for (const name of Object.keys(models)) assert.match(daemon.stderr, new RegExp(`"${name}": `));
  assert.ok(!daemon.stderr.includes(MODEL_KEY));
});
