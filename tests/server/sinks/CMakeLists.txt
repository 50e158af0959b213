tidings_test(sinks tidings_sinks)
