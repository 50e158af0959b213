tidings_test(rpc tidings_rpc tidings_proto)
