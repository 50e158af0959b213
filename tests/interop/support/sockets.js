// Plain TCP on loopback.
import { once } from 'node:events';
import net from 'node:net';

const HOST = '127.0.0.1';

// Listens on a free port until close(), which also resets every connection.
export async function listenOnFreePort(onConnection = () => {}) {
  const sockets = [];
  const server = net.createServer({ noDelay: true }, (socket) => {
    sockets.push(socket.on('error', () => {})); // A reset is no news here.
    onConnection(socket);
  });
  await once(server.listen(0, HOST), 'listening');
  const { port } = server.address();
  return {
    port,
    address: `${HOST}:${port}`,
    close() {
      for (const socket of sockets) socket.destroy();
      return new Promise((resolve) => server.close(resolve));
    },
  };
}

export function connectTo(address) {
  return net.connect({ host: HOST, port: Number(address.split(':')[1]), noDelay: true });
}

// Forwards to `address`. Closing it looks, to the daemon, like a client that was killed.
export function relayTo(address) {
  return listenOnFreePort((client) => {
    const upstream = connectTo(address);
    upstream.on('error', () => client.destroy());
    client.on('close', () => upstream.destroy());
    client.pipe(upstream).pipe(client);
  });
}
