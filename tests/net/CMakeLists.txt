tidings_test(net tidings_net)
