// Random Avro schemas and data, right and wrong. The same seed gives the same samples.

const PRIMITIVES = ['null', 'boolean', 'int', 'long', 'float', 'double', 'bytes', 'string'];
const LOGICAL_TYPES = [
  { type: 'int', logicalType: 'date' },
  { type: 'long', logicalType: 'timestamp-micros' },
  { type: 'bytes', logicalType: 'decimal', precision: 9, scale: 2 },
];
const PRIMITIVE_VALUES = {
  null: [null],
  boolean: [true, false],
  int: [0, -1, 64, 2 ** 31 - 1, -(2 ** 31)],
  long: [0, -65, 2 ** 31, 1_700_000_000_000, -(2 ** 50)],
  float: [0, 1.5, -3],
  double: [0, 0.1, 1e20, -1e300],
  bytes: ['', 'tea', '\u0000\u00ff'],
  string: ['', 'tea', 'a longer string', 'thé 🍵'],
};
const STRAY_VALUES = [null, true, 7, 1.5, 2 ** 31, 2 ** 60, '', 'A', '\u0100', [], [7], {}];
const STRAY_DEFINITIONS = [null, 7, -1, 'int', 'Nope', 'no good', 'array', [], ['int', 'int'], {}];
const MAX_DEPTH = 3;

const isObject = (value) => typeof value === 'object' && value !== null;

// Every [parent, key] that leads to a value inside `root`.
function placesIn(root) {
  if (!isObject(root)) return [];
  return Object.keys(root).flatMap((key) => [[root, key], ...placesIn(root[key])]);
}

function remove(parent, key) {
  if (Array.isArray(parent)) parent.splice(key, 1);
  else delete parent[key];
}

// What a schema is called as the branch of a union. Named types here always have full names.
const branchName = (schema) => schema.name ?? schema.type ?? schema;

export class AvroSampler {
  #state;
  #names = 0;
  #defined = new Map();

  constructor(seed) {
    this.#state = seed;
  }

  // A record, and the start of a new set of named types.
  schema() {
    this.#defined.clear();
    return this.#record(0);
  }

  // A value of the latest schema, in Avro's JSON encoding.
  datum(schema, depth = 0) {
    const inner = (type) => this.datum(type, depth + 1);
    const count = () => (depth > 2 * MAX_DEPTH ? 0 : this.#below(3));
    if (Array.isArray(schema)) {
      const branch = depth > 2 * MAX_DEPTH ? schema[0] : this.#pick(schema);
      return branch === 'null' ? null : { [branchName(branch)]: inner(branch) };
    }
    if (this.#defined.has(schema)) return this.datum(this.#defined.get(schema), depth);
    switch (schema.type) {
      case 'record':
        return Object.fromEntries(schema.fields.map(({ name, type }) => [name, inner(type)]));
      case 'enum':
        return this.#pick(schema.symbols);
      case 'fixed':
        return '\u00e9'.repeat(schema.size);
      case 'array':
        return Array.from({ length: count() }, () => inner(schema.items));
      case 'map':
        return Object.fromEntries(
          Array.from({ length: count() }, (_, i) => [`key${i}`, inner(schema.values)]),
        );
      default:
        return this.#pick(PRIMITIVE_VALUES[schema.type ?? schema]);
    }
  }

  damagedBytes(buffer) {
    const bytes = [...buffer];
    const at = this.#below(bytes.length + 1);
    const byte = this.#pick([0, 1, 2, 3, 4, 0x7f, 0x80, 0xff]);
    this.#pick([
      () => bytes.splice(at),
      () => bytes.splice(at, 1),
      () => bytes.splice(at, 0, byte),
      () => bytes.splice(at, 1, byte),
    ])();
    return Buffer.from(bytes);
  }

  damagedDatum(datum) {
    return this.#damaged(datum, STRAY_VALUES);
  }

  damagedSchema(schema) {
    return this.#damaged(schema, STRAY_DEFINITIONS);
  }

  // A copy with one of the edits that people make between revisions. It may not be valid.
  revised(schema) {
    const copy = structuredClone(schema);
    const parts = [copy, ...placesIn(copy).map(([parent, key]) => parent[key])].filter(isObject);
    const edits = parts.flatMap((part) => this.#editsOf(part));
    this.#pick(edits)();
    return copy;
  }

  #editsOf(part) {
    const rename = () => (part.name += 'Renamed');
    const renameWithAlias = () => {
      part.aliases = [part.name];
      rename();
    };
    const listEdits = (list, make) => [
      () => list.push(make()),
      () => list.splice(this.#below(list.length), 1),
      () => list.reverse(),
    ];
    const primitive = () => this.#pick(PRIMITIVES);
    if (part.fields) {
      return [rename, renameWithAlias, ...listEdits(part.fields, () => this.#field(MAX_DEPTH))];
    }
    if (part.symbols) return [renameWithAlias, ...listEdits(part.symbols, () => 'Z')];
    if (part.type === 'fixed') return [rename, () => part.size++];
    if (part.precision) return [() => part.precision++, () => part.scale++];
    if (part.items) return [() => (part.items = primitive())];
    if (!part.name) return [];
    if (Array.isArray(part.type)) return listEdits(part.type, primitive);
    return [
      renameWithAlias,
      () => (part.type = primitive()),
      () => (part.type = [part.type, primitive()]),
    ];
  }

  #damaged(value, strays) {
    const holder = [structuredClone(value)];
    const [parent, key] = this.#pick(placesIn(holder));
    const replace = () => (parent[key] = this.#pick(strays));
    const old = parent[key];
    const edits = [replace, replace];
    if (parent !== holder) edits.push(() => remove(parent, key));
    if (isObject(old)) edits.push(() => (parent[key] = Object.values(old)[0] ?? null));
    if (!Array.isArray(parent)) edits.push(() => (parent.extra = old));
    this.#pick(edits)();
    return holder[0];
  }

  #type(depth) {
    const leaves = [
      () => this.#pick(PRIMITIVES),
      () => this.#pick(PRIMITIVES),
      () => ({ ...this.#pick(LOGICAL_TYPES) }),
      () => this.#define({ type: 'fixed', name: this.#typeName(), size: 1 + this.#below(3) }),
      () => this.#enum(),
      () => this.#pick(['int', ...this.#defined.keys()]),
    ];
    const containers = [
      () => this.#record(depth + 1),
      () => ({ type: 'array', items: this.#typeOrUnion(depth + 1) }),
      () => ({ type: 'map', values: this.#typeOrUnion(depth + 1) }),
    ];
    return this.#pick(depth < MAX_DEPTH ? [...leaves, ...containers] : leaves)();
  }

  #typeOrUnion(depth) {
    if (this.#below(4) > 0) return this.#type(depth);
    const branches = [this.#pick(['null', 'null', 'string']), this.#type(depth), this.#type(depth)];
    const names = branches.map(branchName);
    // A dropped duplicate may have held definitions; avsc then refuses the schema, as must Tidings.
    return branches.filter((_, i) => names.indexOf(names[i]) === i);
  }

  #record(depth) {
    const name = this.#typeName();
    const fields = Array.from({ length: 1 + this.#below(4) }, () => this.#field(depth));
    if (this.#below(5) === 0) fields.push({ name: 'next', type: ['null', name] });
    return this.#define({ type: 'record', name, fields });
  }

  #field(depth) {
    const field = { name: this.#name('f'), type: this.#typeOrUnion(depth) };
    const values = PRIMITIVE_VALUES[Array.isArray(field.type) ? field.type[0] : field.type];
    return values && this.#below(2) === 0 ? { ...field, default: values[0] } : field;
  }

  #enum() {
    const symbols = ['A', 'B', 'C'].slice(0, 1 + this.#below(3));
    const fallback = this.#pick([{}, { default: 'A' }]);
    return this.#define({ type: 'enum', name: this.#typeName(), symbols, ...fallback });
  }

  #define(schema) {
    this.#defined.set(schema.name, schema);
    return schema;
  }

  #typeName() {
    return this.#name(this.#pick(['shop.T', 'shop.sales.T']));
  }

  #name(prefix) {
    return `${prefix}${this.#names++}`;
  }

  #pick(choices) {
    return choices[this.#below(choices.length)];
  }

  // A linear congruential generator, since Math.random() takes no seed.
  #below(bound) {
    this.#state = (Math.imul(this.#state, 1664525) + 1013904223) >>> 0;
    return Math.floor((this.#state / 2 ** 32) * bound);
  }
}
