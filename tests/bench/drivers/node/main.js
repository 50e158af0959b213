// Load through Google's Node client, as a user would write it: one publishMessage() and one ack()
// for each message. The harness has made the topic and the subscription, and passes the settings
// as one JSON argument. The output is that of the other drivers.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';

const settings = JSON.parse(process.argv[2]);
const { batch, count, keys = 0, attributes } = settings;
const NUMBER_DIGITS = 10;
const MS_TO_ATTACH = 300;
const MOST_STREAMS = 16; // With these, the emulator can send more than this client can take.

// The client reads these as it loads. It must never look for Google's metadata server.
process.env.METADATA_SERVER_DETECTION = 'none';
process.env.CLOUDSDK_CORE_CHECK_GCE_METADATA = 'false';
delete process.env.PUBSUB_EMULATOR_HOST;
if (settings['ca-file']) process.env.GRPC_DEFAULT_SSL_ROOTS_FILE_PATH = settings['ca-file'];
const { PubSub } = await import('@google-cloud/pubsub');

const pubsub = new PubSub({
  projectId: 'load',
  apiEndpoint: `127.0.0.1:${settings.port}`,
  emulatorMode: !settings['key-file'],
  keyFilename: settings['key-file'],
  'grpc.enable_http_proxy': 0,
});

const noise = randomBytes(12 << 20).toString('base64');
const noiseLength = settings.size - NUMBER_DIGITS;
function textOf(number) {
  const start = (number * noiseLength) % (noise.length - noiseLength);
  const digits = `${number}`.padStart(NUMBER_DIGITS, '0');
  return settings.opening + digits + noise.slice(start, start + noiseLength) + settings.ending;
}
const keyOf = (number) => (keys ? `key${Math.floor(number / batch) % keys}` : '');

let [sent, confirmed, received, duplicates] = [0, 0, 0, 0];
let wake = () => {};
async function until(condition) {
  while (!condition()) await new Promise((resolve) => (wake = resolve));
}

const seen = new Uint8Array(count);
const latestOfKey = new Map();
function receive(message) {
  const text = message.data.toString();
  const number = Number(text.substr(settings.opening.length, NUMBER_DIGITS));
  assert.ok(number < sent && text === textOf(number), 'received a damaged or unknown payload');
  for (const name in attributes) assert.equal(message.attributes[name], attributes[name]);
  message.ack();
  if (seen[number]) {
    assert.ok(!settings['exactly-once'], 'duplicate delivery on an exactly-once subscription');
    duplicates++;
    return;
  }
  if (keys) {
    assert.equal(message.orderingKey, keyOf(number));
    assert.ok(number > (latestOfKey.get(message.orderingKey) ?? -1), 'a message is out of order');
    latestOfKey.set(message.orderingKey, number);
  }
  seen[number] = 1;
  if (++received % batch === 0 || received === sent) wake();
}

function publishBatch(topic) {
  for (const end = Math.min(sent + batch, count); sent < end; sent++) {
    const message = { data: Buffer.from(textOf(sent)), attributes, orderingKey: keyOf(sent) };
    topic.publishMessage(message, (error) => {
      if (error) throw error;
      if (++confirmed % batch === 0 || confirmed === sent) wake();
    });
  }
}
const hasRoom = () =>
  sent + batch - confirmed <= settings.inflight * batch &&
  sent + batch - received <= settings['max-lag'];

setTimeout(
  () => assert.fail(`timed out: sent ${sent}, confirmed ${confirmed}, received ${received}`),
  settings.timeout * 1000,
);
const topic = pubsub.topic('load', { batching: { maxMessages: batch }, messageOrdering: keys > 0 });
const subscription = pubsub.subscription('load-sub0', {
  flowControl: { maxMessages: settings.window },
  streamingOptions: settings.streams
    ? { maxStreams: Math.min(settings.streams, MOST_STREAMS) }
    : {},
});
subscription.on('message', receive);
await topic.getMetadata(); // Connects the publisher.
await sleep(MS_TO_ATTACH);

console.log('ready');
await once(process.stdin.resume(), 'end');
const [startedAt, cpuBefore] = [performance.now(), process.cpuUsage()];
const elapsedSeconds = () => (performance.now() - startedAt) / 1000;
while (sent < count && elapsedSeconds() < settings.seconds) {
  publishBatch(topic);
  await until(hasRoom);
}
await until(() => confirmed === sent && received === sent);
await Promise.all([once(subscription, 'close'), subscription.close()]); // Sends the last acks.

const [seconds, { user, system }] = [elapsedSeconds(), process.cpuUsage(cpuBefore)];
const rates = { msg_s: sent / seconds, client_us: (user + system) / sent };
console.log(JSON.stringify({ published: sent, messages: sent, duplicates, seconds, ...rates }));
process.exit(0);
