tidings_library(schema
  PUBLIC tidings_core
  PRIVATE absl::flat_hash_map absl::flat_hash_set absl::node_hash_map Boost::json
          protobuf::libprotobuf simdjson::simdjson)
