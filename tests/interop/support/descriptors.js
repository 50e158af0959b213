// The API as the official package describes it, so that no test depends on Tidings' own protos.
import { readFileSync } from 'node:fs';
import path from 'node:path';

import protobuf from 'protobufjs';
import descriptor from 'protobufjs/ext/descriptor/index.js';

import { ROOT } from './settings.js';

const PUBSUB_JSON = path.join(ROOT, 'node_modules/@google-cloud/pubsub/build/protos/protos.json');
const pubsub = protobuf.Root.fromJSON(JSON.parse(readFileSync(PUBSUB_JSON, 'utf8'))).resolveAll();

export const PUBLISHER = pubsub.lookupService('google.pubsub.v1.Publisher');
export const SUBSCRIBER = pubsub.lookupService('google.pubsub.v1.Subscriber');

// Returns the one service that the text of a .proto file declares.
export function parseService(name, source) {
  return protobuf.parse(source).root.resolveAll().lookupService(name);
}

// Decodes one of descriptor.proto's messages, such as FileDescriptorSet, into a plain object.
export function decodeDescriptor(typeName, bytes) {
  const type = descriptor[typeName];
  return type.toObject(type.decode(bytes), { arrays: true, enums: String });
}
