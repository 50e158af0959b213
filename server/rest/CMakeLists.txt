find_package(Boost 1.81 REQUIRED COMPONENTS url)
find_package(simdjson REQUIRED)

tidings_library(rest PUBLIC tidings_rpc tidings_proto absl::flat_hash_map
                     PRIVATE Boost::url simdjson::simdjson)
