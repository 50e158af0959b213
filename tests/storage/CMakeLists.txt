tidings_test(storage tidings_rocksdb)
