tidings_library(topic
  PUBLIC tidings_delivery tidings_filter tidings_proto tidings_storage
  PRIVATE tidings_resource absl::time PkgConfig::xxhash spdlog::spdlog)
