tidings_library(rpc PUBLIC tidings_core tidings_tls
  PRIVATE tidings_proto absl::flat_hash_map absl::flat_hash_set PkgConfig::nghttp2 spdlog::spdlog ZLIB::ZLIB)
