// A broker on loopback that needs a login, and the callers that sign in to it.
import { createPrivateKey, generateKeyPairSync, createHash } from 'node:crypto';
import { existsSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';

import grpc from '@grpc/grpc-js';
import { SignJWT } from 'jose';
import protobuf from 'protobufjs';

import { Broker } from './broker.js';
import { jsonLinesOf } from './cli.js';
import { Rest } from './rest.js';
import { scopedTest } from './scope.js';
import { ROOT } from './settings.js';

const PROTO_FOLDER = path.join(ROOT, 'proto');
const root = new protobuf.Root();
root.resolvePath = (_, file) => {
  const own = path.join(PROTO_FOLDER, file);
  return existsSync(own) ? own : file;
};
root
  .loadSync(readdirSync(PROTO_FOLDER, { recursive: true }).filter((f) => f.endsWith('.proto')))
  .resolveAll();

const servicesIn = (space) =>
  space instanceof protobuf.Service ? [space] : (space.nestedArray ?? []).flatMap(servicesIn);

// Every method that the project's .proto files offer to clients, by its own name.
export const ALL_METHODS = servicesIn(root)
  .filter(({ fullName }) => !fullName.startsWith('.tidings.peer.'))
  .flatMap(({ methodsArray }) => methodsArray);
export const METHODS = Object.fromEntries(ALL_METHODS.map((method) => [method.name, method]));

export const GOOGLE_AUDIENCE = 'https://pubsub.googleapis.com/';
export const PUBSUB_SCOPE = 'https://www.googleapis.com/auth/pubsub';

export const emailOf = (id) => `${id}@tidings.internal`;
export const accountName = (id) => `accounts/${emailOf(id)}`;
export const memberOf = (id) => `serviceAccount:${emailOf(id)}`;
export const nowSeconds = () => Math.floor(Date.now() / 1000);

const adminPair = generateKeyPairSync('rsa', { modulusLength: 2048 });
export const ADMIN_PUBLIC_KEY = adminPair.publicKey.export({ type: 'spki', format: 'pem' });
export const ADMIN_KEY = {
  type: 'service_account',
  client_email: emailOf('admin'),
  private_key: adminPair.privateKey.export({ type: 'pkcs8', format: 'pem' }),
  private_key_id: createHash('sha256')
    .update(adminPair.publicKey.export({ type: 'pkcs1', format: 'der' }))
    .digest('hex')
    .slice(0, 40),
};

// A token as Google's libraries sign it with a key file. An undefined claim is left out.
export function signedToken(key, claims = {}, header = {}) {
  const { client_email: email, private_key: pem, private_key_id: kid } = key;
  const iat = nowSeconds();
  return new SignJWT({
    iss: email,
    sub: email,
    aud: GOOGLE_AUDIENCE,
    iat,
    exp: iat + 3600,
    ...claims,
  })
    .setProtectedHeader({ alg: 'RS256', kid, ...header })
    .sign(createPrivateKey(pem));
}

const sending = (headers) => (options, next) =>
  new grpc.InterceptingCall(next(options), {
    start(metadata, listener, proceed) {
      for (const [name, value] of Object.entries(headers)) metadata.set(name, value);
      proceed(metadata, listener);
    },
  });

export class LoginBroker extends Broker {
  admin; // The holder of the admin key.

  async start(flags = [], environment = {}) {
    writeFileSync(path.join(this.scope.folder, 'admin.pub'), ADMIN_PUBLIC_KEY);
    await super.start(
      ['--admin-key', 'admin.pub', '--audit-log', 'audit.log', ...flags],
      environment,
    );
    this.admin?.reconnect();
    this.admin ??= this.callerWith(await signedToken(ADMIN_KEY));
  }

  // An Api that sends this token. Its `rpc` has every unary method, and `http` makes a request.
  callerWith(token) {
    const headers = token === undefined ? {} : { authorization: `Bearer ${token}` };
    const api = this.connect({ interceptors: [sending(headers)] });
    const rest = this.scope.own(new Rest(api));
    for (const method of ALL_METHODS) api.rpc[method.name] = (request) => api.call(method, request);
    return Object.assign(api, {
      token,
      http: (verb, url, body, more) => rest.request(verb, url, body, { ...headers, ...more }),
    });
  }

  // Makes an account with { resource: role }, and returns a caller with a token of it.
  async addAccount(id, roles = {}) {
    await this.admin.rpc.CreateAccount({ name: accountName(id) });
    for (const [resource, role] of Object.entries(roles)) await this.grant(id, role, resource);
    return this.newCallerOf(id);
  }

  async newCallerOf(id, fields = {}) {
    const issued = await this.admin.rpc.IssueToken({ account: accountName(id), ...fields });
    return Object.assign(this.callerWith(issued.secret), { credential: issued.credential.id });
  }

  // Returns the parsed key file.
  async issueKey(id, fields = {}) {
    const request = { account: accountName(id), brokerUrl: `http://${this.address}`, ...fields };
    return JSON.parse((await this.admin.rpc.IssueKey(request)).secret);
  }

  // A role without a slash is one of Pub/Sub's.
  async grant(id, role, resource) {
    const policy = await this.admin.rpc.GetIamPolicy({ resource });
    const name = role.includes('/') ? role : `roles/pubsub.${role}`;
    policy.bindings.push({ role: name, members: [memberOf(id)] });
    await this.admin.rpc.SetIamPolicy({ resource, policy });
  }

  clearGrants(resource) {
    return this.admin.rpc.SetIamPolicy({ resource, policy: {} });
  }

  revoke(id, credential) {
    return this.admin.rpc.RevokeCredential({ account: accountName(id), id: credential });
  }

  get auditText() {
    return readFileSync(path.join(this.scope.folder, 'audit.log'), 'utf8');
  }

  get auditLines() {
    return jsonLinesOf(this.auditText);
  }
}

// A test whose body is given { broker, admin, scope }. The broker is in memory unless `dev` is false.
export function loginTest(name, body, { dev = true, flags = [] } = {}) {
  scopedTest(name, async (scope) => {
    const broker = new LoginBroker(scope, dev);
    await broker.start(flags);
    await body({ broker, admin: broker.admin, scope });
  });
}
