tidings_library(rocksdb PUBLIC tidings_storage PRIVATE RocksDB::static PkgConfig::isal spdlog::spdlog)

# Sends RocksDB's calls of rocksdb::crc32c::Extend to hardware_crc32c.cc.
set(extend _ZN7rocksdb6crc32c6ExtendEjPKcm)
target_link_options(tidings_rocksdb INTERFACE LINKER:--wrap=${extend}
                                              LINKER:--undefined=__wrap_${extend})
