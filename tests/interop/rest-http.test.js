// HTTP itself: framing, limits, who is let in, and long waits.
import assert from 'node:assert/strict';
import { gzipSync } from 'node:zlib';

import { expectTexts } from './support/features.js';
import { connectRaw, head, post } from './support/raw-http.js';
import { assertError, publishBody, restTest } from './support/rest.js';

const PUBLISH = '/topics/orders:publish';
const TEA = JSON.stringify(publishBody('tea'));
const PULL = post('/subscriptions/orders:pull', '{"maxMessages": 1}');
const MIB = 1 << 20;

restTest('/healthz and /readyz answer GET and HEAD', async ({ rest }) => {
  for (const path of ['/healthz', '/readyz']) {
    assert.deepEqual((await rest.request('GET', path)).json, { status: 'ok' });
    const { status, text } = await rest.request('HEAD', path);
    assert.deepEqual([status, text], [200, '']);
    await assertError(rest.request('POST', path), 'NOT_FOUND');
  }
});

restTest('pipelined requests are answered in order, errors too', async ({ broker, api }) => {
  await api.addQueue();
  const raw = connectRaw(broker);
  raw.send(post(PUBLISH, TEA) + post(PUBLISH, '{') + head('GET', '/nothing') + PULL);
  assert.equal((await raw.response()).json.messageIds.length, 1);
  await assertError(raw.response(), 'INVALID_ARGUMENT');
  await assertError(raw.response(), 'NOT_FOUND');
  assert.equal((await raw.response()).json.receivedMessages.length, 1);

  raw.send(head('GET', '/topics', 'Connection: close') + head('GET', '/topics'));
  assert.equal((await raw.response()).status, 200);
  assert.equal(await raw.ended(), '');
});

restTest('HTTP/1.0 and a half-closed client get their answers', async ({ broker, api }) => {
  await api.addQueue();
  const old = connectRaw(broker).send('GET /healthz HTTP/1.0\r\n\r\n');
  assert.equal((await old.response()).status, 200);
  await old.ended();
  const halfClosed = connectRaw(broker);
  halfClosed.socket.end(post(PUBLISH, TEA));
  assert.equal((await halfClosed.response()).status, 200);
});

restTest('a body may be chunked, compressed, or wait for 100 Continue', async (context) => {
  const { broker, api, rest } = context;
  const { subscription } = await api.addQueue();
  const raw = connectRaw(broker).send(head('POST', PUBLISH, 'Transfer-Encoding: chunked'));
  for (const character of TEA) raw.send(`1;note=x\r\n${character}\r\n`);
  assert.equal((await raw.send('0\r\nTrailer: x\r\n\r\n').response()).status, 200);

  raw.send(head('POST', PUBLISH, 'Expect: 100-continue', `Content-Length: ${TEA.length}`));
  assert.equal((await raw.response()).status, 100);
  assert.equal((await raw.send(TEA).response()).status, 200);

  const members = Buffer.concat([gzipSync(TEA.slice(0, 9)), gzipSync(TEA.slice(9))]);
  await rest.post(PUBLISH, members, { 'Content-Encoding': 'gzip' });
  await expectTexts(api, subscription, ['tea', 'tea', 'tea']);
});

restTest('a body is limited before and after gzip', async ({ broker, api, rest }) => {
  const { subscription } = await api.addQueue();
  const largest = 'x'.repeat(10_000_000);
  await rest.post(PUBLISH, publishBody(largest));
  assert.equal((await api.pullAll(subscription, 1))[0].message.data.length, largest.length);

  const announced = connectRaw(broker);
  announced.send(head('POST', PUBLISH, 'Expect: 100-continue', `Content-Length: ${16 * MIB}`));
  await assertError(announced.response(), 'INVALID_ARGUMENT', /limit/);

  const chunked = connectRaw(broker).send(head('PUT', '/topics/big', 'Transfer-Encoding: chunked'));
  chunked.send(`${MIB.toString(16)}\r\n${' '.repeat(MIB)}\r\n`.repeat(2));
  await assertError(chunked.response(), 'INVALID_ARGUMENT', /limit/);

  const sendAs = (encoding, body) =>
    rest.send('POST', PUBLISH, body, { 'Content-Encoding': encoding });
  const bomb = gzipSync(Buffer.alloc(64 * MIB, ' '));
  await assertError(sendAs('gzip', bomb), 'INVALID_ARGUMENT', /limit/);
  await assertError(sendAs('gzip', gzipSync(TEA).subarray(0, -5)), 'INVALID_ARGUMENT', /gzip/);
  await assertError(sendAs('br', TEA), 'INVALID_ARGUMENT', /use gzip/);
});

restTest(
  'a request that is not sound HTTP is refused, and its connection closed',
  async (context) => {
    const chunked = head('POST', PUBLISH, 'Transfer-Encoding: chunked');
    const requests = [
      [head('GET', '/topics', `Padding: ${'x'.repeat(40_000)}`), /headers are over the limit/],
      [head('GET', `/topics?${'x'.repeat(40_000)}`), /headers are over the limit/],
      [`${chunked}1;${'x'.repeat(400_000)}`, /over the limit/],
      [`${chunked}zz\r\n`, /HTTP/],
      [head('POST', PUBLISH, 'Content-Length: -1'), /HTTP/],
      [head('POST', PUBLISH, 'Content-Length: 1', 'Content-Length: 2'), /HTTP/],
      [head('POST', PUBLISH, 'Content-Length: 5', 'Transfer-Encoding: chunked'), /HTTP/],
      [head('POST', PUBLISH, 'Transfer-Encoding: chunked', 'Content-Length: 5'), /HTTP/],
      [head('POST', PUBLISH, 'Transfer-Encoding: gzip'), /Transfer-Encoding/],
      ['hello there\r\n\r\n', /HTTP/],
      [Buffer.from([0x16, 3, 1, 0, 5, 1, 0, 0, 1, 0]), /TLS/],
    ];
    for (const [request, reason] of requests) {
      const raw = connectRaw(context.broker).send(request);
      await assertError(raw.response(), 'INVALID_ARGUMENT', reason);
      assert.equal(await raw.ended(), '');
    }
  },
);

restTest('web pages are kept out, by Host and by origin', async ({ broker, rest }) => {
  const list = (headers) => rest.send('GET', '/topics', undefined, headers);
  const admitted = [
    { Host: 'localhost:8085' },
    { Host: 'pubsub.localhost' },
    { Host: '[::1]:1' },
    { Origin: `http://${broker.address}`, 'Sec-Fetch-Site': 'same-origin' },
    { 'Sec-Fetch-Site': 'none' },
  ];
  for (const headers of admitted) assert.equal((await list(headers)).status, 200);
  const foreignHosts = ['shop.example', '127.0.0.1.shop.example', 'localhost@shop.example'];
  for (const Host of foreignHosts) await assertError(list({ Host }), 'PERMISSION_DENIED', /Host/);

  await broker.daemon.stop();
  await broker.start(['--insecure']);
  assert.equal((await list({ Host: 'pubsub:8085' })).status, 200);
  const foreignPages = [
    { Origin: 'http://shop.example' },
    { Origin: 'http://127.0.0.1:1' },
    { Origin: 'null' },
    { 'Sec-Fetch-Site': 'cross-site' },
    { 'Sec-Fetch-Site': 'same-site' },
  ];
  for (const headers of foreignPages) {
    await assertError(list(headers), 'PERMISSION_DENIED', /web pages/);
  }
});

// Returns a connection whose pull has reached the broker.
async function startWaitingPull(broker) {
  const raw = connectRaw(broker).send(head('GET', '/topics') + PULL);
  await raw.response();
  return raw;
}

restTest('a pull waits for a message', async ({ broker, api }) => {
  const { topic } = await api.addQueue();
  const raw = await startWaitingPull(broker);
  await api.publish(topic, ['tea']);
  assert.equal((await raw.response()).json.receivedMessages[0].message.data, 'dGVh');
});

restTest('a pull whose client has hung up takes no message', async ({ broker, api }) => {
  const { topic, subscription } = await api.addQueue();
  const raw = await startWaitingPull(broker);
  raw.socket.end();
  await assertError(raw.response(), 'UNAVAILABLE');
  await api.publish(topic, ['tea']);
  await expectTexts(api, subscription, ['tea']);
});

restTest('SIGTERM ends a waiting pull, and lets an upload finish', async ({ broker, api }) => {
  await Promise.all([api.addQueue(), api.addTopic('other')]);
  const waiting = await startWaitingPull(broker);
  const upload = connectRaw(broker).send(
    head('POST', '/topics/other:publish', 'Expect: 100-continue', `Content-Length: ${TEA.length}`),
  );
  await upload.response();
  const idle = connectRaw(broker).send(head('GET', '/topics'));
  await idle.response();

  const stopped = broker.daemon.stop();
  await assertError(waiting.response(), 'UNAVAILABLE', /retry/);
  await idle.ended();
  const response = await upload.send(TEA).response();
  assert.equal(response.status, 200);
  assert.match(response.head, /Connection: close/);
  await stopped;
});
