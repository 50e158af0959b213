// A bucket in SeaweedFS for --blob-store, behind a proxy that counts what the brokers do with it.
import { once } from 'node:events';
import http from 'node:http';
import { pipeline } from 'node:stream';

import { ObjectStore, secretOf } from '../../interop/other-clients/object-store.js';
import { until } from '../../interop/support/waiting.js';

const BUCKET = 'blobs';
const USER = 'writer';

// A broker that starts tries the bucket with a few bytes, which do not count.
const holdsMessages = ({ headers }) => Number(headers['content-length']) > 1000;

export class WatchedBucket {
  counts = { writes: 0, reads: 0, unanswered: 0 };
  #store;
  #proxy = http.createServer((request, response) => this.#forward(request, response));
  #warmingUp;

  constructor(folder) {
    this.#store = new ObjectStore(folder);
  }

  async start() {
    await this.#store.start();
    await this.#store.send('PUT', BUCKET);
    await once(this.#proxy.listen(0, '127.0.0.1'), 'listening');
  }

  get brokerOptions() {
    const endpoint = `http://127.0.0.1:${this.#proxy.address().port}`;
    const url = `s3://${BUCKET}/cluster?endpoint=${endpoint}&region=us-east-1&grace=0s`;
    return {
      flags: ['--blob-store', url],
      environment: { AWS_ACCESS_KEY_ID: USER, AWS_SECRET_ACCESS_KEY: secretOf(USER) },
    };
  }

  kill() {
    return this.#store.close();
  }

  // It serves the volumes that it has long before it can make new ones, which start() waits for.
  async revive() {
    this.#warmingUp = Promise.allSettled([this.#warmingUp, this.#store.start()]);
    await until('SeaweedFS', () => this.#store.send('GET', '').catch(() => false));
  }

  objects() {
    return this.#store.list(BUCKET);
  }

  async close() {
    this.#proxy.close();
    this.#proxy.closeAllConnections();
    await this.#warmingUp;
    await this.#store.close();
  }

  // The Host header stays, since it is signed.
  #forward(request, response) {
    const { method, url: path, headers } = request;
    const options = { method, path, headers, agent: false };
    const upstream = http.request(`http://${this.#store.host}`, options, (answer) => {
      if (answer.statusCode < 300 && holdsMessages(request)) this.counts.writes++;
      if (answer.statusCode < 300 && holdsMessages(answer)) this.counts.reads++;
      response.writeHead(answer.statusCode, answer.headers);
      pipeline(answer, response, () => {});
    });
    upstream.on('error', () => {
      this.counts.unanswered++;
      response.destroy();
    });
    pipeline(request, upstream, () => {});
  }
}
