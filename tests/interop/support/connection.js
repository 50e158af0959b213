// Raw gRPC: one HTTP/2 connection with no retries, batching or lease management in the way.
import grpc from '@grpc/grpc-js';

import { PATIENCE_MS } from './settings.js';
import { until } from './waiting.js';

const CHANNEL_OPTIONS = {
  'grpc.enable_http_proxy': 0,
  'grpc.enable_retries': 0,
  'grpc.max_receive_message_length': -1,
  'grpc.use_local_subchannel_pool': 1,
};

// The path, encoder and decoder of a protobufjs method. A Buffer is sent as it is.
function wireOf(method) {
  const { resolvedRequestType: request, resolvedResponseType: response } = method;
  // Plain objects compare well, but are too slow to make for millions of messages.
  const makePlain = !('receivedMessages' in response.fields);
  return [
    `/${method.parent.fullName.slice(1)}/${method.name}`,
    (value) =>
      Buffer.isBuffer(value) ? value : request.encode(request.fromObject(value)).finish(),
    (bytes) => {
      const value = response.decode(bytes);
      if (!makePlain) return value;
      return response.toObject(value, { defaults: true, enums: String, longs: Number });
    },
  ];
}

// A streaming call that records what it receives.
export class Stream {
  responses = [];
  status; // Set when the call has ended.
  #call;

  constructor(call) {
    this.#call = call;
    call.on('data', (response) => this.onResponse(response));
    call.on('error', () => {}); // The status says the same.
    call.on('status', (status) => (this.status = status));
  }

  onResponse(response) {
    this.responses.push(response);
  }

  send(request) {
    this.#call.write(request);
  }

  // Waits until `condition` holds, and fails if the call ends first.
  async waitFor(what, condition) {
    await until(what, () => {
      if (condition()) return true;
      if (this.status) throw new Error(`the stream ended before ${what}: ${this.status.details}`);
      return false;
    });
  }

  // Waits for the response at `index`, and returns it.
  async response(index) {
    await this.waitFor(`response ${index}`, () => this.responses.length > index);
    return this.responses[index];
  }

  // Waits for the end, and rejects as a unary call does unless it is OK.
  async ended() {
    const { code, details } = await until('the stream to end', () => this.status);
    if (code !== grpc.status.OK) throw Object.assign(new Error(details), { code, details });
  }

  // Ends the requests, and returns the name and the text of the call's status.
  async closeAndWait() {
    this.#call.end();
    const { code, details } = await until('the stream to end', () => this.status);
    return { code: grpc.status[code], details };
  }

  cancel() {
    this.#call.cancel();
  }
}

export class Connection {
  #address;
  #options;
  #credentials;
  #client;
  #streams = [];

  constructor(address, channelOptions = {}, credentials = grpc.credentials.createInsecure()) {
    this.#credentials = credentials;
    this.#address = address;
    this.#options = { ...CHANNEL_OPTIONS, ...channelOptions };
    this.reconnect();
  }

  get address() {
    return this.#address;
  }

  // Starts afresh, without the back-off that follows a lost connection.
  reconnect() {
    this.close();
    this.#client = new grpc.Client(this.#address, this.#credentials, this.#options);
  }

  call(method, request, { timeoutMs = PATIENCE_MS } = {}) {
    return new Promise((resolve, reject) => {
      this.#client.makeUnaryRequest(
        ...wireOf(method),
        request,
        { deadline: Date.now() + timeoutMs },
        (error, response) => (error ? reject(error) : resolve(response)),
      );
    });
  }

  // Opens a streaming call with its first request.
  open(method, request, StreamType = Stream) {
    const stream = new StreamType(
      method.requestStream
        ? this.#client.makeBidiStreamRequest(...wireOf(method))
        : this.#client.makeServerStreamRequest(...wireOf(method), request),
    );
    if (method.requestStream) stream.send(request);
    this.#streams.push(stream);
    return stream;
  }

  close() {
    for (const stream of this.#streams.splice(0)) stream.cancel();
    this.#client?.close();
  }
}
