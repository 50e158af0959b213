// Who may make each call, written from the manual and not from the broker's table, and a request of
// each that succeeds for those who may.
import { snapshotName } from './features.js';
import { subscriptionName, topicName } from './api.js';
import { accountName } from './login.js';
import { base64 } from './rest.js';
import { AVRO_ORDER, AVRO_ORDER_WITH_NOTE, JSON_ORDER, schemaName, schemaOf } from './schemas.js';
import { CLUSTERED } from './settings.js';

const ADMINS = ['roles/pubsub.admin', 'roles/owner'];
const EDITORS = [...ADMINS, 'roles/pubsub.editor', 'roles/editor'];
const VIEWERS = [...EDITORS, 'roles/pubsub.viewer', 'roles/viewer'];
const PUBLISHERS = [...EDITORS, 'roles/pubsub.publisher'];
const SUBSCRIBERS = [...EDITORS, 'roles/pubsub.subscriber'];
const MONITORS = [...VIEWERS, 'roles/monitoring.viewer'];
export const ROLES = [
  ...new Set([...PUBLISHERS, ...SUBSCRIBERS, ...MONITORS, 'roles/iam.serviceAccountUser']),
];

// Where a role can be granted, narrowest first. The first stands for every resource of the project.
export const LEVELS = ['resources', 'project', 'broker'];

// The roles that are enough, and the narrowest level at which they are.
const onResources = (roles) => ({ roles, level: 'resources' });
const onProject = (roles) => ({ roles, level: 'project' });
const BROKER_ADMINS = { roles: ADMINS, level: 'broker' };
export const SIGNED_IN = { roles: [] };
export const ANYONE = { roles: [] };

// Makes a project with all that the calls need, and returns the names.
export async function addFixtures(admin, id) {
  const { rpc } = admin;
  const f = { id, project: `projects/${id}`, account: accountName(`of-${id}`) };
  for (const name of ['topic', 'deadTopic', 'doomedTopic'])
    f[name] = (await rpc.CreateTopic({ name: topicName(name, id) })).name;
  const subscribe = async (name, topic, fields) => {
    await rpc.CreateSubscription({
      name: (f[name] = subscriptionName(name, id)),
      topic,
      ...fields,
    });
  };
  await subscribe('subscription', f.topic, { deadLetterPolicy: { deadLetterTopic: f.deadTopic } });
  await subscribe('deadSubscription', f.deadTopic);
  await subscribe('doomedSubscription', f.topic);
  for (const name of ['snapshot', 'doomedSnapshot']) {
    f[name] = snapshotName(name, id);
    await rpc.CreateSnapshot({ name: f[name], subscription: f.subscription });
  }
  for (const name of ['doomedSchema', 'schema']) {
    f[name] = schemaName(name, id);
    const request = { parent: f.project, schemaId: name, schema: schemaOf(AVRO_ORDER) };
    f.revision = (await rpc.CreateSchema(request)).revisionId;
  }
  await rpc.CommitSchema({ name: f.schema, schema: schemaOf(AVRO_ORDER_WITH_NOTE) });
  await admin.publish(f.topic, ['tea']);
  f.ackIds = (await admin.pullAll(f.subscription, 1)).map(({ ackId }) => ackId);
  await rpc.CreateAccount({ name: f.account });
  f.credential = (await rpc.IssueToken({ account: f.account })).credential.id;
  return f;
}

export const resourcesOf = (f) =>
  Object.values(f).filter((name) => String(name).startsWith(`${f.project}/`));

// Each is { method, who, request, route }, in an order in which all can succeed. A route is an HTTP
// verb and what follows "/v1/".
export function expectedCalls(f) {
  const { project, topic, subscription, snapshot, schema, account, ackIds } = f;
  const calls = [];
  const call = (method, who, request, verb, url, more) =>
    calls.push({ method, who, request, route: verb && { verb, url: `/v1/${url}` }, ...more });
  const relabel = (kind, name) => ({ [kind]: { name }, updateMask: { paths: ['labels'] } });
  const post = (method, who, request, name, verb = method[0].toLowerCase() + method.slice(1)) =>
    call(method, who, request, 'POST', `${name}:${verb}`);
  const onSubscription = (method, who, fields, verb) =>
    post(method, who, { subscription, ...fields }, subscription, verb);
  const messages = [{ data: base64('tea') }];
  const definition = schemaOf(AVRO_ORDER);

  const newTopic = topicName('new', f.id);
  call('CreateTopic', onProject(EDITORS), { name: newTopic }, 'PUT', newTopic);
  call('GetTopic', onResources(VIEWERS), { topic }, 'GET', topic);
  call('UpdateTopic', onResources(EDITORS), relabel('topic', topic), 'PATCH', topic);
  call('ListTopics', onProject(VIEWERS), { project }, 'GET', `${project}/topics`);
  call('ListTopicSubscriptions', onResources(VIEWERS), { topic }, 'GET', `${topic}/subscriptions`);
  call('ListTopicSnapshots', onResources(VIEWERS), { topic }, 'GET', `${topic}/snapshots`);
  post('Publish', onResources(PUBLISHERS), { topic, messages }, topic);
  const producer = { producerId: base64('producer'), sequence: 1 };
  call('StreamingPublish', onResources(PUBLISHERS), { topic, messages, ...producer });
  call('PeekTopic', onProject(EDITORS), { name: topic }, 'GET', `${topic}:peek`);
  call('DeleteTopic', onResources(EDITORS), { topic: f.doomedTopic }, 'DELETE', f.doomedTopic);

  const consumers = onResources(SUBSCRIBERS);
  const editors = onResources(EDITORS);
  const newSubscription = { name: subscriptionName('new', f.id), topic };
  call('CreateSubscription', onProject(EDITORS), newSubscription, 'PUT', newSubscription.name);
  call('GetSubscription', onResources(VIEWERS), { subscription }, 'GET', subscription);
  call('UpdateSubscription', editors, relabel('subscription', subscription), 'PATCH', subscription);
  call('ListSubscriptions', onProject(VIEWERS), { project }, 'GET', `${project}/subscriptions`);
  onSubscription('ModifyPushConfig', editors, { pushConfig: {} });
  onSubscription('Pull', consumers, { maxMessages: 1, returnImmediately: true });
  call('StreamingPull', consumers, { subscription, streamAckDeadlineSeconds: 60 });
  onSubscription('ModifyAckDeadline', consumers, { ackIds, ackDeadlineSeconds: 60 });
  onSubscription('GiveBack', consumers, { ackIds });
  onSubscription('Acknowledge', consumers, { ackIds });
  onSubscription('PreviewSeek', consumers, { snapshot });
  onSubscription('Seek', consumers, { snapshot });
  call('PeekSubscription', consumers, { name: subscription }, 'GET', `${subscription}:peek`);
  const choice = { all: true };
  onSubscription('DeadLetterMessages', editors, { choice });
  const redrive = { subscription: f.deadSubscription, choice, source: subscription };
  post('Redrive', editors, redrive, f.deadSubscription);
  onSubscription('AcknowledgeMessages', consumers, { choice });
  onSubscription('PauseSubscription', editors, {}, 'pause');
  onSubscription('ResumeSubscription', editors, {}, 'resume');
  const statistics = `${subscription}:statistics`;
  call('GetStatistics', onResources(MONITORS), { subscription }, 'GET', statistics);
  const allStatistics = `${project}/subscriptions:statistics`;
  call('ListStatistics', onProject(MONITORS), { project }, 'GET', allStatistics);
  const scrape = (who, request, url) =>
    calls.push({ method: 'Scrape', who, request, route: { verb: 'GET', url } });
  scrape({ roles: MONITORS, level: 'broker' }, {}, '/metrics');
  scrape(onProject(MONITORS), { project: f.id }, `/metrics?project=${f.id}`);
  const doomed = { subscription: f.doomedSubscription };
  post('DetachSubscription', editors, doomed, doomed.subscription, 'detach');
  call('DeleteSubscription', editors, doomed, 'DELETE', doomed.subscription);

  const newSnapshot = { name: snapshotName('new', f.id), subscription };
  call('CreateSnapshot', onProject(EDITORS), newSnapshot, 'PUT', newSnapshot.name);
  call('GetSnapshot', onResources(VIEWERS), { snapshot }, 'GET', snapshot);
  call('UpdateSnapshot', editors, relabel('snapshot', snapshot), 'PATCH', snapshot);
  call('ListSnapshots', onProject(VIEWERS), { project }, 'GET', `${project}/snapshots`);
  call('DeleteSnapshot', editors, { snapshot: f.doomedSnapshot }, 'DELETE', f.doomedSnapshot);

  const schemas = `${project}/schemas`;
  const given = { parent: project, schema: definition };
  const create = `${schemas}?schemaId=new`;
  call('CreateSchema', onProject(EDITORS), { ...given, schemaId: 'new' }, 'POST', create, {
    body: definition,
  });
  call('GetSchema', onResources(VIEWERS), { name: schema }, 'GET', schema);
  call('ListSchemas', onProject(VIEWERS), { parent: project }, 'GET', schemas);
  const revisions = `${schema}:listRevisions`;
  call('ListSchemaRevisions', onResources(VIEWERS), { name: schema }, 'GET', revisions);
  post('ValidateSchema', onProject(VIEWERS), given, schemas, 'validate');
  const sample = { parent: project, name: schema, encoding: 'JSON' };
  const message = base64(JSON_ORDER.replace('}', ', "note": ""}'));
  post('ValidateMessage', onProject(VIEWERS), { ...sample, message }, schemas);
  post('CommitSchema', editors, { name: schema, schema: definition }, schema, 'commit');
  post('RollbackSchema', editors, { name: schema, revisionId: f.revision }, schema, 'rollback');
  const revision = `${schema}@${f.revision}`;
  call('DeleteSchemaRevision', editors, { name: revision }, 'DELETE', `${revision}:deleteRevision`);
  call('DeleteSchema', editors, { name: f.doomedSchema }, 'DELETE', f.doomedSchema);

  const code = 'function same(message) { return message; }';
  const messageTransform = { javascriptUdf: { functionName: 'same', code } };
  post('ValidateMessageTransform', onProject(EDITORS), { project, messageTransform }, project);
  post(
    'TestMessageTransforms',
    onProject(EDITORS),
    { project, topic, message: messages[0] },
    project,
  );

  // These ask for rights at each step, and an empty file has none.
  post('ApplyResources', SIGNED_IN, { project }, project);
  call('ExportResources', onProject(VIEWERS), { project }, 'GET', `${project}:exportResources`);
  call('ListProjects', SIGNED_IN, {}, 'GET', 'projects');

  const newAccount = accountName(`new-${f.id}`);
  call('CreateAccount', BROKER_ADMINS, { name: newAccount }, 'PUT', newAccount);
  call('GetAccount', BROKER_ADMINS, { name: account }, 'GET', account);
  call('ListAccounts', BROKER_ADMINS, {}, 'GET', 'accounts');
  post('IssueKey', BROKER_ADMINS, { account, brokerUrl: 'https://broker.invalid' }, account);
  post('IssueToken', BROKER_ADMINS, { account }, account);
  post('RevokeCredential', BROKER_ADMINS, { account, id: f.credential }, account);
  call('DeleteAccount', BROKER_ADMINS, { name: newAccount }, 'DELETE', newAccount);

  // A broker in memory has nowhere to back up to, which only those who may ask are told.
  const noBackups = { ...BROKER_ADMINS, allowed: 'FAILED_PRECONDITION' };
  call('CreateBackup', noBackups, {});
  call('ListBackups', noBackups, {});

  const inCluster = { allowed: CLUSTERED ? 'OK' : 'FAILED_PRECONDITION' };
  call(
    'GetClusterStatus',
    { roles: MONITORS, level: 'broker', ...inCluster },
    {},
    'GET',
    'cluster',
  );

  const inDev = { ...BROKER_ADMINS, allowed: CLUSTERED ? 'FAILED_PRECONDITION' : 'OK' };
  const unused = 'projects/unused';
  post('ResetProject', inDev, { project: unused }, unused, 'reset');
  call('AdvanceClock', inDev, { duration: { seconds: 1 } }, 'POST', 'clock:advance', {
    body: { duration: '1s' },
  });

  call('Check', ANYONE, {});
  call('Watch', ANYONE, {});
  call('ServerReflectionInfo', SIGNED_IN, { listServices: '*' });

  // Last, since an empty policy takes the caller's role away.
  const holders = [
    ...[topic, subscription, snapshot, schema].map((name) => [name, onResources(ADMINS)]),
    [project, onProject(ADMINS)],
    [account, BROKER_ADMINS],
    ['broker', BROKER_ADMINS],
  ];
  for (const [resource, who] of holders) {
    post('TestIamPermissions', SIGNED_IN, { resource }, resource);
    call('GetIamPolicy', who, { resource }, 'GET', `${resource}:getIamPolicy`);
    post('SetIamPolicy', who, { resource, policy: {} }, resource);
  }
  return calls;
}

// The HTTP routes that are no method's, which are open to all, and what each answers.
export const PUBLIC_ROUTES = {
  'GET /': 200,
  'GET /healthz': 200,
  'GET /readyz': 200,
  'GET /.well-known/openid-configuration': 200,
  'GET /.well-known/jwks.json': 200,
  'POST /token': 400,
};
