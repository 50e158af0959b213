// A TCP load balancer on loopback.
import { once } from 'node:events';

import { connectTo, listenOnFreePort } from './sockets.js';

/**
 * Gives each connection to the next address that accepts it.
 * @param {() => string[]} addresses Asked anew for each connection.
 * @returns {Promise<{ port: number, address: string, close: () => Promise<void> }>}
 */
export function balanceOver(addresses) {
  let turn = 0;
  return listenOnFreePort(async (client) => {
    const choices = addresses();
    const first = turn++;
    for (let tried = 0; tried < choices.length && !client.destroyed; tried++) {
      const upstream = connectTo(choices[(first + tried) % choices.length]);
      client.on('close', () => upstream.destroy());
      try {
        await once(upstream, 'connect');
      } catch {
        continue;
      }
      upstream.on('error', () => client.destroy());
      client.pipe(upstream).pipe(client);
      return;
    }
    client.destroy();
  });
}
