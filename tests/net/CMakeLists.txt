tidings_test(net tidings_net tidings_postgres)
