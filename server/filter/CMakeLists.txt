tidings_library(filter PUBLIC tidings_core absl::flat_hash_map)
