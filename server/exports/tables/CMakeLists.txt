tidings_library(table_export
  PUBLIC tidings_sinks
  PRIVATE absl::flat_hash_map absl::flat_hash_set absl::random_random Boost::json
          simdjson::simdjson spdlog::spdlog tidings_postgres)
