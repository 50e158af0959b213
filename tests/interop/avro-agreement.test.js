// Tidings and avsc judge the same random schemas, data and revisions. They must agree, but for the
// differences listed here. AVRO_SEED picks other samples.
import assert from 'node:assert/strict';
import vm from 'node:vm';

import grpc from '@grpc/grpc-js';
import avro from 'avsc';

import { AvroSampler } from './support/avro-samples.js';
import { brokerTest } from './support/broker.js';
import { PUBLISHER } from './support/descriptors.js';

const SEED = Number(process.env.AVRO_SEED ?? 1);
const SCHEMA_SERVICE = PUBLISHER.parent.lookupService('SchemaService');
const { INVALID_ARGUMENT, FAILED_PRECONDITION } = grpc.status;
const parent = 'projects/shop';

// Each difference matches the words of the one side that refuses.
const DIFFERENCES = {
  schemas: [
    { avsc: /incompatible field default/, because: 'Pub/Sub does not validate defaults' },
    { tidings: /"type" (is missing|must be a string)/, because: 'avsc guesses or unwraps a type' },
    { tidings: /"symbols" must be an array of strings/, because: 'avsc takes null for a symbol' },
  ],
  binary: [
    { tidings: /not UTF-8/, because: 'avsc replaces bad UTF-8' },
    { tidings: /must be 0 or 1/, because: 'avsc reads any other byte as true' },
    { tidings: /does not fit (32|64) bits/, because: 'avsc does not bound a varint' },
    { tidings: /stated size/, because: 'avsc ignores the size of a block' },
    { avsc: /precision loss/, because: 'a JavaScript number cannot hold every long' },
  ],
  json: [
    { tidings: /a default does not excuse it/, because: 'Pub/Sub wants every field' },
    {
      tidings: /expected an object, found/,
      because: 'avsc makes a record of defaults from anything',
    },
    { tidings: /each byte as one character/, because: 'avsc truncates code points above 255' },
    { avsc: /invalid "long": \d{19}$/, because: 'a JavaScript number cannot hold every long' },
  ],
  revisions: [
    {
      tidings: /decimal\(.*decimal\(|allows bytes as decimal/,
      because: 'avsc ignores logical types',
    },
  ],
};

const parse = (schema) => avro.Type.forSchema(schema, { wrapUnions: true, noAnonymousTypes: true });
const resourceOf = (schema) => ({ type: 'AVRO', definition: JSON.stringify(schema) });
const callSchemas = (api, method, request) => api.call(SCHEMA_SERVICE.methods[method], request);

// The message of what `action` throws, or undefined.
function objectionTo(action) {
  try {
    action();
    return undefined;
  } catch (error) {
    return error.message;
  }
}

// Collects pairs of verdicts.
class Comparison {
  #differences;
  #codeOfRefusal;
  #agreed = { accepted: 0, refused: 0 };
  #surprises = [];

  constructor(differences, codeOfRefusal) {
    this.#differences = differences;
    this.#codeOfRefusal = codeOfRefusal;
  }

  // `avsc` is its objection, if any, and `call` is the same question put to Tidings.
  async add(sample, avsc, call) {
    const tidings = await call.then(
      () => undefined,
      (error) => {
        assert.equal(error.code, this.#codeOfRefusal, error.details);
        return error.details;
      },
    );
    if ((avsc === undefined) === (tidings === undefined)) {
      this.#agreed[avsc === undefined ? 'accepted' : 'refused']++;
      return;
    }
    const explains = (known) =>
      avsc === undefined ? known.tidings?.test(tidings) : known.avsc?.test(avsc);
    if (!this.#differences.some(explains)) {
      this.#surprises.push(JSON.stringify({ avsc, tidings, ...sample }));
    }
  }

  assertAgreement() {
    assert.deepEqual(this.#surprises.sort((a, b) => a.length - b.length).slice(0, 5), []);
    const { accepted, refused } = this.#agreed;
    assert.ok(accepted > 100 && refused > 100, `only ${accepted} accepted, ${refused} refused`);
  }
}

// A test whose body is given { api, sampler, schema, type, comparison } for each of many schemas.
function agreementTest(name, differences, codeOfRefusal, body) {
  brokerTest(
    `Tidings and avsc agree on ${name} (seed ${SEED})`,
    async ({ api }) => {
      const sampler = new AvroSampler(SEED);
      const comparison = new Comparison(differences, codeOfRefusal);
      for (let round = 0; round < 200; round++) {
        const schema = sampler.schema();
        if (objectionTo(() => parse(schema))) continue;
        const sample = { api, sampler, schema, type: parse(schema), comparison };
        await Promise.all(
          Array.from({ length: 5 }, (_, i) => body(sample, `schema-${round}-${i}`)),
        );
      }
      comparison.assertAgreement();
    },
    { dev: true },
  );
}

const validateMessage = (api, schema, encoding, message) =>
  callSchemas(api, 'ValidateMessage', { parent, schema: resourceOf(schema), encoding, message });

// A damaged count can have avsc read billions of items, long after the data has ended.
const DECODING = new vm.Script('type.fromBuffer(bytes)');
const decodingContext = vm.createContext();
function decodeBriefly(type, bytes) {
  DECODING.runInContext(Object.assign(decodingContext, { type, bytes }), { timeout: 100 });
}

agreementTest('schemas', DIFFERENCES.schemas, INVALID_ARGUMENT, async (sample) => {
  const { api, sampler, comparison } = sample;
  const schema = sampler.damagedSchema(sample.schema);
  await comparison.add(
    { schema },
    objectionTo(() => parse(schema)),
    callSchemas(api, 'ValidateSchema', { parent, schema: resourceOf(schema) }),
  );
});

agreementTest('binary data', DIFFERENCES.binary, INVALID_ARGUMENT, async (sample) => {
  const { api, sampler, schema, type, comparison } = sample;
  const valid = type.toBuffer(type.fromString(JSON.stringify(sampler.datum(schema))));
  const bytes = sampler.damagedBytes(valid);
  await validateMessage(api, schema, 'BINARY', valid);

  const objection = objectionTo(() => decodeBriefly(type, bytes));
  if (objection?.includes('timed out')) return;
  await comparison.add(
    { hex: bytes.toString('hex'), schema },
    objection,
    validateMessage(api, schema, 'BINARY', bytes),
  );
});

agreementTest('JSON data', DIFFERENCES.json, INVALID_ARGUMENT, async (sample) => {
  const { api, sampler, schema, type, comparison } = sample;
  const valid = sampler.datum(schema);
  for (const datum of [valid, sampler.damagedDatum(valid)]) {
    const text = JSON.stringify(datum);
    await comparison.add(
      { datum, schema },
      objectionTo(() => type.fromString(text)),
      validateMessage(api, schema, 'JSON', Buffer.from(text)),
    );
  }
});

// In Pub/Sub a renamed type's alias also lets the earlier revision read the later one. avsc has to
// be given that alias.
function withAliasesOf(later, earlier) {
  const registry = {};
  avro.Type.forSchema(later, { registry, wrapUnions: true });
  const renamed = Object.values(registry).find((type) => type.aliases?.length > 0);
  return JSON.parse(JSON.stringify(earlier), (_, part) =>
    renamed?.aliases.includes(part?.name) ? { ...part, aliases: [renamed.name] } : part,
  );
}

agreementTest('revisions', DIFFERENCES.revisions, FAILED_PRECONDITION, async (sample, schemaId) => {
  const { api, sampler, schema, comparison } = sample;
  const revised = sampler.revised(schema);
  if (objectionTo(() => parse(revised))) return;

  const [earlier, later] = [withAliasesOf(revised, schema), revised].map(parse);
  const request = { parent, schemaId, schema: resourceOf(schema) };
  const { name } = await callSchemas(api, 'CreateSchema', request);
  await comparison.add(
    { schema, revised },
    objectionTo(() => {
      // The specification compares names without their namespaces.
      later.createResolver(earlier, { ignoreNamespaces: true });
      earlier.createResolver(later, { ignoreNamespaces: true });
    }),
    callSchemas(api, 'CommitSchema', { name, schema: resourceOf(revised) }),
  );
});
