tidings_test(daemon tidings_daemon)
