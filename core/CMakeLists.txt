tidings_library(core
  PUBLIC absl::any_invocable absl::cord absl::status absl::statusor absl::strings fmt::fmt
         Boost::headers Threads::Threads
  PRIVATE absl::time PkgConfig::xxhash simdjson::simdjson)
