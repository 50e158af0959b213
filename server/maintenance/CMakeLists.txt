tidings_library(maintenance PUBLIC tidings_broker tidings_keys tidings_rocksdb PRIVATE absl::hash spdlog::spdlog tidings_postgres_store)
