tidings_library(keys
  PUBLIC tidings_crypto tidings_storage absl::function_ref
  PRIVATE tidings_resource absl::random_random spdlog::spdlog yaml-cpp)
