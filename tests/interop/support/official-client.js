// Google's client, unchanged, set up as for the emulator.
import { PubSub, v1 } from '@google-cloud/pubsub';
import googleAuthLibrary from 'google-auth-library';

import { PROJECT } from './api.js';

// The client must never look for Google's metadata server.
process.env.METADATA_SERVER_DETECTION = 'none';
process.env.CLOUDSDK_CORE_CHECK_GCE_METADATA = 'false';

export function officialClient(broker) {
  process.env.PUBSUB_EMULATOR_HOST = broker.address;
  return broker.scope.own(
    new PubSub({ projectId: PROJECT, emulatorMode: true, 'grpc.enable_http_proxy': 0 }),
  );
}

// The generated clients that the high-level one is built on.
export async function officialV1Clients(broker) {
  const config = await officialClient(broker).getClientConfig();
  return {
    publisher: broker.scope.own(new v1.PublisherClient(config)),
    subscriber: broker.scope.own(new v1.SubscriberClient(config)),
  };
}

// A generated client in REST mode, which knows no emulator and so needs a token.
export function officialRestClient(broker, Client) {
  const [apiEndpoint, port] = broker.address.split(':');
  const authClient = new googleAuthLibrary.OAuth2Client();
  authClient.setCredentials({ access_token: 'unused' });
  const endpoint = { fallback: true, protocol: 'http', apiEndpoint, port: Number(port) };
  return broker.scope.own(new Client({ projectId: PROJECT, authClient, ...endpoint }));
}

// Listens on a Subscription, and returns the lists that its messages and errors are added to.
export function listen(broker, subscription, handle = (message) => message.ack()) {
  const heard = { messages: [], errors: [] };
  broker.scope.own(subscription);
  subscription.on('error', (error) => heard.errors.push(error));
  subscription.on('message', (message) => {
    heard.messages.push(message);
    handle(message);
  });
  return heard;
}
