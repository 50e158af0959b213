tidings_test(filter tidings_filter)
