tidings_test(schema tidings_schema protobuf::libprotobuf)
