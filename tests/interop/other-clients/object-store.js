// SeaweedFS, as scripts/test --all installs it: an S3-compatible store that checks signatures.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { createHash, createHmac } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';

import { certify } from '../support/certificates.js';
import { ROOT } from '../support/settings.js';
import { listenOnFreePort } from '../support/sockets.js';
import { until } from '../support/waiting.js';

const WEED = path.join(ROOT, 'build/tools/object-store/bin/weed');
const REGION = 'us-east-1';
const SERVICES = ['master', 'volume', 'filer', 's3'];
const PORT_FLAGS = [
  ...SERVICES.flatMap((name) => [`${name}.port`, `${name}.port.grpc`]),
  's3.port.https',
];

// Each name is also its key's id.
const RIGHTS = {
  admin: ['Admin', 'Read', 'List', 'Write'],
  writer: ['Read', 'List', 'Write'],
  reader: ['Read', 'List'],
};
export const secretOf = (name) => `${name}:se/cr+et`;

const encoded = (text) =>
  encodeURIComponent(text).replace(
    /[!'()*]/g,
    (c) => `%${c.charCodeAt(0).toString(16).toUpperCase()}`,
  );
const sha256 = (text) => createHash('sha256').update(text).digest('hex');
const hmac = (key, text) => createHmac('sha256', key).update(text).digest();
const ENTITIES = { '&amp;': '&', '&lt;': '<', '&gt;': '>', '&#34;': '"', '&#39;': "'" };

// The text of each such element.
const valuesOf = (xml, tag) =>
  [...`${xml}`.matchAll(new RegExp(`<${tag}>(.*?)</${tag}>`, 'g'))].map(([, text]) =>
    text.replace(/&#?\w+;/g, (entity) => ENTITIES[entity]),
  );

// The admin of the store at HOST:PORT.
export class S3Client {
  constructor(host) {
    this.host = host;
  }

  // [{ name, size }] in order of name.
  async list(bucket, prefix = '') {
    const found = [];
    for (let next = {}; next;) {
      const page = await this.send('GET', bucket, { 'list-type': 2, prefix, ...next });
      const sizes = valuesOf(page, 'Size');
      found.push(...valuesOf(page, 'Key').map((name, i) => ({ name, size: Number(sizes[i]) })));
      const [token] = valuesOf(page, 'NextContinuationToken');
      next = token && { 'continuation-token': token };
    }
    return found.sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  // [{ name, bytes }] in order of name.
  async files(bucket, prefix = '') {
    const read = async ({ name }) => ({ name, bytes: await this.send('GET', `${bucket}/${name}`) });
    return Promise.all((await this.list(bucket, prefix)).map(read));
  }

  // The keys of the multipart uploads that are neither complete nor aborted.
  async unfinished(bucket) {
    return valuesOf(await this.send('GET', bucket, { uploads: '' }), 'Key').sort();
  }

  // Sends a request with no body as the admin, and returns the body of its success.
  async send(method, resource, parameters = {}) {
    const { host } = this;
    const target = `/${resource.split('/').map(encoded).join('/')}`;
    const query = Object.entries(parameters)
      .map(([name, value]) => `${name}=${encoded(value)}`)
      .sort()
      .join('&');
    const time = new Date().toISOString().replace(/[-:]|\.\d+/g, '');
    const scope = [time.slice(0, 8), REGION, 's3', 'aws4_request'];
    const headers = { host, 'x-amz-content-sha256': sha256(''), 'x-amz-date': time };
    const names = Object.keys(headers).join(';');
    const lines = Object.entries(headers).map(([name, value]) => `${name}:${value}`);
    const request = [method, target, query, ...lines, '', names, sha256('')].join('\n');
    const signature = hmac(
      scope.reduce(hmac, `AWS4${secretOf('admin')}`),
      ['AWS4-HMAC-SHA256', time, scope.join('/'), sha256(request)].join('\n'),
    ).toString('hex');
    headers.authorization =
      `AWS4-HMAC-SHA256 Credential=admin/${scope.join('/')}, ` +
      `SignedHeaders=${names}, Signature=${signature}`;
    const response = await fetch(`http://${host}${target}?${query}`, { method, headers });
    const body = Buffer.from(await response.arrayBuffer());
    if (!response.ok) assert.fail(`${method} ${resource}: ${response.status} ${body}`);
    return body;
  }
}

export class ObjectStore extends S3Client {
  #folder;
  #ports = {};
  #child;
  #log = '';

  constructor(folder) {
    super();
    this.#folder = path.join(folder, 'store');
    mkdirSync(this.#folder);
    this.certificate = certify(folder, 'store', { alternativeName: 'IP:127.0.0.1' });
    const identities = Object.entries(RIGHTS).map(([name, actions]) => ({
      name,
      actions,
      credentials: [{ accessKey: name, secretKey: secretOf(name) }],
    }));
    writeFileSync(path.join(this.#folder, 's3.json'), JSON.stringify({ identities }));
  }

  // Keeps its ports and its data across restarts.
  async start() {
    if (!this.#child) {
      const holders = await Promise.all(PORT_FLAGS.map(() => listenOnFreePort()));
      PORT_FLAGS.forEach((flag, i) => (this.#ports[flag] = holders[i].port));
      await Promise.all(holders.map((holder) => holder.close()));
      this.host = `127.0.0.1:${this.#ports['s3.port']}`;
    }
    const flags = {
      ...this.#ports,
      dir: '.',
      ip: '127.0.0.1',
      'ip.bind': '127.0.0.1',
      'master.telemetry': false,
      'master.peers': 'none',
      'master.volumeSizeLimitMB': 256,
      'volume.max': 1000,
      'volume.minFreeSpace': 0,
      'filer.localSocket': 'filer.sock',
      s3: true,
      's3.config': 's3.json',
      's3.localSocket': 's3.sock',
      's3.port.iceberg': 0,
      's3.cert.file': this.certificate.file,
      's3.key.file': this.certificate.keyFile,
    };
    this.#child = spawn(
      WEED,
      [
        '-logtostderr',
        'server',
        ...Object.entries(flags).map(([flag, value]) => `-${flag}=${value}`),
      ],
      { cwd: this.#folder, env: { HOME: this.#folder }, stdio: ['ignore', 'ignore', 'pipe'] },
    );
    this.#child.stderr.on('data', (text) => (this.#log += text));
    await until(
      () => `SeaweedFS; its log:\n${this.#log.slice(-5000)}`,
      () => this.#takesData().catch(() => false),
    );
  }

  // It answers at once, but for its first 15 seconds may hold up the making of volumes.
  async #takesData() {
    const grown = await fetch(`http://127.0.0.1:${this.#ports['master.port']}/vol/grow?count=2`);
    return (await grown.json()).count > 0 && this.send('GET', '');
  }

  // With kill -9.
  async close() {
    if (this.#child?.kill('SIGKILL')) await once(this.#child, 'close');
  }

  // Returns a mapping for the file of destinations.
  mapping(bucket, { user = 'writer', ...fields } = {}) {
    const url = `http://${this.host}/${bucket}`;
    const s3 = { url, access_key_id: user, secret_access_key: secretOf(user), ...fields };
    return { projects: ['*'], s3 };
  }

  httpsUrl(bucket) {
    return `https://127.0.0.1:${this.#ports['s3.port.https']}/${bucket}`;
  }
}
