tidings_test(rest tidings_rest)
