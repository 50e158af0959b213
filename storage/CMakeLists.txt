tidings_library(storage PUBLIC tidings_core absl::flat_hash_map absl::btree PRIVATE tidings_proto)

add_subdirectory(rocksdb)
