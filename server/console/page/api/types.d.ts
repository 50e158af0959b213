// The API's JSON, as far as the page reads it. A field that is zero or empty is left out, a 64-bit
// number is a string, and a duration is like "1.5s".

export type Pairs = Record<string, string>;

export interface Message {
  data?: string;
  attributes?: Pairs;
  orderingKey?: string;
  messageId?: string;
  publishTime?: string;
}

export interface PeekedMessage {
  message: Message & { messageId: string };
  failedAttempts?: number;
  leased?: boolean;
}

export interface Transform {
  javascriptUdf?: { functionName?: string; code?: string };
  aiInference?: {
    endpoint?: string;
    unstructuredInference?: { parameters?: object };
    serviceAccountEmail?: string;
  };
  disabled?: boolean;
}

export interface TransformStep {
  transformedMessage?: Message;
  failedMessage?: { error?: { message?: string } };
}

export interface Topic {
  name: string;
  labels?: Pairs;
  messageRetentionDuration?: string;
  schemaSettings?: {
    schema?: string;
    encoding?: string;
    firstRevisionId?: string;
    lastRevisionId?: string;
  };
  kmsKeyName?: string;
  messageTransforms?: Transform[];
}

export interface PushConfig {
  pushEndpoint?: string;
  oidcToken?: { serviceAccountEmail?: string; audience?: string };
  noWrapper?: { writeMetadata?: boolean };
}

export interface FileExport {
  bucket?: string;
  filenamePrefix?: string;
  filenameSuffix?: string;
  filenameDatetimeFormat?: string;
  avroConfig?: { writeMetadata?: boolean; useTopicSchema?: boolean };
  maxDuration?: string;
  maxBytes?: string;
  maxMessages?: string;
  serviceAccountEmail?: string;
  state?: string;
}

export interface TableExport {
  table?: string;
  useTopicSchema?: boolean;
  useTableSchema?: boolean;
  writeMetadata?: boolean;
  dropUnknownFields?: boolean;
  serviceAccountEmail?: string;
  state?: string;
}

export interface Subscription {
  name: string;
  topic: string;
  labels?: Pairs;
  pushConfig?: PushConfig;
  cloudStorageConfig?: FileExport;
  bigqueryConfig?: TableExport;
  enableExactlyOnceDelivery?: boolean;
  ackDeadlineSeconds?: number;
  retryPolicy?: { minimumBackoff?: string; maximumBackoff?: string };
  deadLetterPolicy?: { deadLetterTopic?: string; maxDeliveryAttempts?: number };
  messageRetentionDuration?: string;
  retainAckedMessages?: boolean;
  expirationPolicy?: { ttl?: string };
  messageTransforms?: Transform[];
}

export interface Snapshot {
  name: string;
  topic: string;
  expireTime?: string;
}

export interface Schema {
  name: string;
  type?: string;
  definition?: string;
  revisionId?: string;
  revisionCreateTime?: string;
}

export interface Obstacle {
  reason: string;
  explanation: string;
  messageId?: string;
}

export interface Statistics {
  subscription: string;
  topic: string;
  backlogMessages?: string;
  backlogBytes?: string;
  oldestAge?: string;
  counting?: boolean;
  outstandingMessages?: string;
  blockedKeys?: string;
  connectedStreams?: number;
  paused?: boolean;
  topicMessages?: string;
  deliveredMessages?: string;
  acknowledgedMessages?: string;
  redeliveredMessages?: string;
  deadLetteredMessages?: string;
  expiredMessages?: string;
  lastDeliveryError?: { message: string; time: string };
  obstacle?: Obstacle;
}

export interface ClusterBroker {
  id: string;
  address?: string;
  state?: string;
  version?: string;
  startTime?: string;
  reachable?: boolean;
  topicCount?: string;
}

export interface ClusterStatus {
  brokers?: ClusterBroker[];
  unownedTopics?: string;
}
