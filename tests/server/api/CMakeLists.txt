tidings_test(api tidings_api)
