// Reads the error with which an exactly-once subscription refuses ack ids.
import assert from 'node:assert/strict';

import grpc from '@grpc/grpc-js';
import protobuf from 'protobufjs';

export const INVALID = 'PERMANENT_FAILURE_INVALID_ACK_ID';
export const UNORDERED = 'TRANSIENT_FAILURE_UNORDERED_ACK_ID';

const { Status, ErrorInfo } = protobuf.parse(
  `syntax = "proto3";
   message Any { string type_url = 1; bytes value = 2; }
   message Status { int32 code = 1; string message = 2; repeated Any details = 3; }
   message ErrorInfo { string reason = 1; string domain = 2; map<string, string> metadata = 3; }`,
).root.nested;

// `call` must fail in the form that clients read, giving `reason` for the ids of `refused` alone.
export function assertRefused(call, reason, refused) {
  return assert.rejects(call, (error) => {
    assert.equal(error.code, grpc.status.INVALID_ARGUMENT);
    const { code, message, details } = Status.decode(
      error.metadata.get('grpc-status-details-bin')[0],
    );
    assert.deepEqual([code, message], [error.code, error.details]);
    assert.equal(details[0].typeUrl, 'type.googleapis.com/google.rpc.ErrorInfo');
    assert.deepEqual(ErrorInfo.decode(details[0].value).toJSON(), {
      reason: 'EXACTLY_ONCE_ACKID_FAILURE',
      domain: 'pubsub.googleapis.com',
      metadata: Object.fromEntries(refused.map(({ ackId }) => [ackId, reason])),
    });
    return true;
  });
}
