// Schemas of an order, in revisions that are compatible with each other, and data for them.
import { PROJECT } from './api.js';

export const schemaName = (id, project = PROJECT) => `projects/${project}/schemas/${id}`;

export const avroOrder = (...moreFields) =>
  JSON.stringify(
    {
      type: 'record',
      name: 'Order',
      fields: [{ name: 'item', type: 'string' }, { name: 'count', type: 'int' }, ...moreFields],
    },
    null,
    2,
  );

export const optionalText = (name) => ({ name, type: 'string', default: '' });

export const AVRO_ORDER = avroOrder();
export const AVRO_ORDER_WITH_NOTE = avroOrder(optionalText('note'));

export const PROTO_ORDER = `syntax = "proto3";
// One line of a basket.
message Order {
  string item = 1;
  int32 count = 2;
}
`;

// Two of tea, in each encoding.
export const JSON_ORDER = '{"item": "tea", "count": 2}';
export const AVRO_BINARY_ORDER = Buffer.from('\x06tea\x04');
export const PROTO_BINARY_ORDER = Buffer.from('\x0a\x03tea\x10\x02');

const typeOf = (definition) => (definition.includes('syntax') ? 'PROTOCOL_BUFFER' : 'AVRO');

export const schemaOf = (definition) => ({ type: typeOf(definition), definition });

// Creates a schema with the first definition and commits the rest. Returns the revisions' ids.
export async function addSchema(rest, id, first, ...later) {
  const revisions = [await rest.post(`/schemas?schemaId=${id}`, schemaOf(first))];
  for (const definition of later) {
    revisions.push(await rest.post(`/schemas/${id}:commit`, { schema: schemaOf(definition) }));
  }
  return revisions.map(({ revisionId }) => revisionId);
}
