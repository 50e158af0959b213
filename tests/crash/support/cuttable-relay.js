// A way over the network that can be cut.
import { once } from 'node:events';
import net from 'node:net';

import { connectTo } from '../../interop/support/sockets.js';

// Forwards connections on loopback. It keeps its port while it is closed.
export class CuttableRelay {
  broken = 0; // How many of its connections have ended.
  #port = 0;
  #server;
  #sockets = new Set();
  #resets = false;
  #held; // While it is silent: what will happen when it is mended.

  get address() {
    return `127.0.0.1:${this.#port}`;
  }

  async open(target) {
    this.#server = net.createServer({ noDelay: true }, (client) => this.#relay(client, target));
    await once(this.#server.listen(this.#port, '127.0.0.1'), 'listening');
    this.#port = this.#server.address().port;
  }

  // Connections are then refused, as by a machine whose server is gone.
  async close() {
    for (const socket of this.#sockets) socket.destroy();
    if (this.#server.listening) await once(this.#server.close(), 'close');
  }

  // Until mend(), it resets new connections too.
  reset() {
    this.#resets = true;
    for (const socket of this.#sockets) {
      // Node cannot reset a socket that is shutting down, and then never closes it.
      if (socket.readyState === 'open') socket.resetAndDestroy();
      else socket.destroy();
    }
  }

  // Until mend(), neither side hears of the other, not even that it has hung up.
  silence() {
    this.#held = [];
  }

  // What was sent during a silence arrives now.
  mend() {
    for (const event of this.#held ?? []) event();
    this.#held = undefined;
    this.#resets = false;
  }

  #relay(client, target) {
    client.on('error', () => {});
    if (this.#resets) return client.resetAndDestroy();
    const server = connectTo(target).on('error', () => {});
    client.on('close', () => this.broken++);
    this.#forward(client, server);
    this.#forward(server, client);
  }

  #forward(from, to) {
    const pass = (event) => (this.#held ? this.#held.push(event) : event());
    this.#sockets.add(from);
    from.on('data', (bytes) => pass(() => to.write(bytes)));
    from.on('close', () => {
      this.#sockets.delete(from);
      pass(() => to.end());
    });
  }
}
