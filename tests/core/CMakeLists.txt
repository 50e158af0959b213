tidings_test(core tidings_core)
