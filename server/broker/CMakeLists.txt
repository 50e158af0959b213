tidings_library(broker PUBLIC tidings_resource tidings_schema tidings_topic PRIVATE spdlog::spdlog)
