tidings_library(storage PUBLIC tidings_core tidings_crypto absl::flat_hash_map absl::btree PRIVATE tidings_proto)

add_subdirectory(postgres)
add_subdirectory(rocksdb)
