// Our .proto files against Google's. They follow release 6.5.2 of the official package, which is
// installed as pubsub-6-protos to be read, not run: it needs a newer Node than Debian's.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';

import { decodeDescriptor } from './support/descriptors.js';
import { scopedTest } from './support/scope.js';
import { ROOT } from './support/settings.js';

const OFFICIAL_PACKAGE = path.join(ROOT, 'node_modules/pubsub-6-protos');
const ITS_GAX_MAIN = createRequire(`${OFFICIAL_PACKAGE}/`).resolve('google-gax');
const OFFICIAL_FOLDERS = [
  path.join(OFFICIAL_PACKAGE, 'build/protos'),
  path.join(ITS_GAX_MAIN, '../../protos'),
];
const OUR_FOLDER = path.join(ROOT, 'proto');

const API_FILES = [
  'google/pubsub/v1/pubsub.proto',
  'google/pubsub/v1/schema.proto',
  'google/iam/v1/iam_policy.proto',
  'google/iam/v1/options.proto',
  'google/iam/v1/policy.proto',
];
const ERROR_FILES = ['google/rpc/status.proto', 'google/rpc/error_details.proto'];

function* enumFacts(scope, { name, value }) {
  for (const entry of value) yield `enum value ${scope}.${name}.${entry.name} = ${entry.number}`;
}

function* messageFacts(scope, message) {
  const name = `${scope}.${message.name}`;
  yield `${message.options?.mapEntry ? 'map entry' : 'message'} ${name}`;
  for (const field of message.field) {
    const oneof = 'oneofIndex' in field ? ` in ${message.oneofDecl[field.oneofIndex].name}` : '';
    yield (
      `field ${name}.${field.name} = ${field.number}: ` +
      `${field.label} ${field.typeName ?? field.type}${oneof}, JSON ${field.jsonName}`
    );
  }
  for (const nested of message.nestedType) yield* messageFacts(name, nested);
  for (const nested of message.enumType) yield* enumFacts(name, nested);
}

function* fileFacts(file) {
  for (const message of file.messageType) yield* messageFacts(file.package, message);
  for (const type of file.enumType) yield* enumFacts(file.package, type);
  const side = (streams, type) => (streams ? `stream ${type}` : type);
  for (const service of file.service) {
    for (const method of service.method) {
      yield (
        `method ${file.package}.${service.name}.${method.name}: ` +
        `${side(method.clientStreaming, method.inputType)} -> ` +
        side(method.serverStreaming, method.outputType)
      );
    }
  }
}

// Compiles the files, and returns one line for each fact of the wire that they state.
function factsOf(scope, folders, files, ...flags) {
  const output = path.join(scope.folder, 'descriptors');
  const paths = folders.map((folder) => `--proto_path=${folder}`);
  execFileSync('protoc', [...paths, `--descriptor_set_out=${output}`, ...flags, ...files]);
  return decodeDescriptor('FileDescriptorSet', readFileSync(output)).file.flatMap((file) => [
    ...fileFacts(file),
  ]);
}

function ourFacts(scope) {
  const files = readdirSync(OUR_FOLDER, { recursive: true });
  return factsOf(
    scope,
    [OUR_FOLDER],
    files.filter((file) => /^google\/.*\.proto$/.test(file)),
  );
}

function assertAllAmong(facts, others) {
  assert.ok(facts.some((fact) => fact.startsWith('method google.pubsub.v1.Publisher.Publish:')));
  const known = new Set(others);
  assert.deepEqual(
    facts.filter((fact) => !known.has(fact)),
    [],
  );
}

scopedTest('our protos state all that the official ones do', (scope) => {
  assertAllAmong(factsOf(scope, OFFICIAL_FOLDERS, API_FILES), ourFacts(scope));
});

scopedTest("our protos add nothing to Google's packages", (scope) => {
  const files = [...API_FILES, ...ERROR_FILES];
  assertAllAmong(ourFacts(scope), factsOf(scope, OFFICIAL_FOLDERS, files, '--include_imports'));
});
