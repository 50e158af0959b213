// The parts of gRPC's standard services that the tests call.
import { parseService } from './descriptors.js';

export const HEALTH = parseService(
  'Health',
  `syntax = "proto3";
   package grpc.health.v1;
   enum Serving { UNKNOWN = 0; SERVING = 1; NOT_SERVING = 2; SERVICE_UNKNOWN = 3; }
   message Request { string service = 1; }
   message Response { Serving status = 1; }
   service Health {
     rpc Check(Request) returns (Response);
     rpc Watch(Request) returns (stream Response);
   }`,
);

export const reflectionService = (version) =>
  parseService(
    'ServerReflection',
    `syntax = "proto3";
     package grpc.reflection.${version};
     message Request {
       oneof question {
         string file_by_filename = 3;
         string file_containing_symbol = 4;
         string list_services = 7;
       }
     }
     message Response {
       message Files { repeated bytes files = 1; }
       message Service { string name = 1; }
       message Services { repeated Service services = 1; }
       message Error { int32 code = 1; }
       Files files = 4;
       Services services = 6;
       Error error = 7;
     }
     service ServerReflection {
       rpc ServerReflectionInfo(stream Request) returns (stream Response);
     }`,
  );
