import assert from 'node:assert/strict';

import grpc from '@grpc/grpc-js';

import { brokerTest } from './support/broker.js';
import { decodeDescriptor } from './support/descriptors.js';
import { HEALTH, reflectionService } from './support/grpc-services.js';
import { assertStatus } from './support/statuses.js';

const PUBSUB_SERVICES = [
  'google.pubsub.v1.Publisher',
  'google.pubsub.v1.Subscriber',
  'google.pubsub.v1.SchemaService',
  'google.iam.v1.IAMPolicy',
];

brokerTest('health checks know the server and its services', async ({ api }) => {
  const check = (service) => api.call(HEALTH.methods.Check, { service });
  for (const service of ['', ...PUBSUB_SERVICES]) {
    assert.deepEqual(await check(service), { status: 'SERVING' }, service);
  }
  await assertStatus('NOT_FOUND', () => check('no.such.Service'));
});

brokerTest('a health watch answers at once and lasts until shutdown', async ({ broker, api }) => {
  const server = api.open(HEALTH.methods.Watch, { service: '' });
  const unknown = api.open(HEALTH.methods.Watch, { service: 'no.such.Service' });
  assert.deepEqual(await server.response(0), { status: 'SERVING' });
  assert.deepEqual(await unknown.response(0), { status: 'SERVICE_UNKNOWN' });

  await broker.daemon.stop();
  await assertStatus('UNAVAILABLE', () => server.ended());
});

for (const version of ['v1', 'v1alpha']) {
  brokerTest(`reflection ${version} describes every service that it lists`, async ({ api }) => {
    const { ServerReflectionInfo } = reflectionService(version).methods;
    const stream = api.open(ServerReflectionInfo, { listServices: '*' });
    const listed = (await stream.response(0)).services.services.map(({ name }) => name);
    for (const name of [...PUBSUB_SERVICES, 'grpc.health.v1.Health']) {
      assert.ok(listed.includes(name), `${name} in ${listed}`);
    }

    function ask(question) {
      stream.send(question);
      return stream.response(stream.responses.length);
    }
    // Gathers a file and all that it imports, as grpcurl does.
    const files = new Map();
    async function fetchFiles(question) {
      const answer = await ask(question);
      assert.equal(answer.error, null, JSON.stringify(question));
      const found = answer.files.files.map((file) => decodeDescriptor('FileDescriptorProto', file));
      for (const file of found) files.set(file.name, file);
      for (const name of found.flatMap(({ dependency }) => dependency)) {
        if (!files.has(name)) await fetchFiles({ fileByFilename: name });
      }
      return found;
    }
    for (const name of listed) {
      const declared = (await fetchFiles({ fileContainingSymbol: name })).flatMap((file) =>
        file.service.map((service) => `${file.package}.${service.name}`),
      );
      assert.ok(declared.includes(name), `${name} in ${declared}`);
    }
    await fetchFiles({ fileContainingSymbol: 'google.pubsub.v1.Publisher.Publish' });
    await fetchFiles({ fileByFilename: 'google/pubsub/v1/pubsub.proto' });

    for (const question of [{ fileContainingSymbol: 'no.Such' }, { fileByFilename: 'no.proto' }]) {
      assert.equal((await ask(question)).error?.code, grpc.status.NOT_FOUND);
    }
  });
}
