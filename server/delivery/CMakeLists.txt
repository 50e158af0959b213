tidings_library(delivery
  PUBLIC tidings_core absl::btree absl::flat_hash_map absl::inlined_vector
  PRIVATE tidings_proto ${ROARING_LIBRARY})
