tidings_library(broker PUBLIC tidings_resource tidings_topic PRIVATE spdlog::spdlog)
