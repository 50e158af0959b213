tidings_test(stories tidings_simulated spdlog::spdlog)
