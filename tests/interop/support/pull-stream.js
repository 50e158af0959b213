import { Stream } from './connection.js';
import { ackIdsOf } from './messages.js';

// A StreamingPull call.
export class PullStream extends Stream {
  received = [];
  onMessages = () => {}; // Called with the messages of each response that has some.

  onResponse(response) {
    super.onResponse(response);
    this.received.push(...response.receivedMessages);
    if (response.receivedMessages.length > 0) this.onMessages(response.receivedMessages);
  }

  // Waits until `count` messages have arrived since the stream opened, and returns all that have.
  async receive(count) {
    await this.waitFor(`message ${count}`, () => this.received.length >= count);
    return [...this.received];
  }

  get pingReplies() {
    return this.responses.filter((response) => response.receivedMessages.length === 0);
  }

  // Waits for the answer to an empty request. Needs protocol version 1.
  async ping() {
    const before = this.pingReplies.length;
    this.send({});
    await this.waitFor('the answer to a ping', () => this.pingReplies.length > before);
  }

  ack(received) {
    this.send({ ackIds: ackIdsOf(received) });
  }

  modack(received, seconds) {
    this.send({
      modifyDeadlineAckIds: ackIdsOf(received),
      modifyDeadlineSeconds: received.map(() => seconds),
    });
  }
}
