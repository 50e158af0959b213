tidings_test(rocksdb tidings_rocksdb)
