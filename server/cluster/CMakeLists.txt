tidings_library(cluster PUBLIC tidings_api PRIVATE tidings_operations tidings_tls spdlog::spdlog)
target_compile_definitions(tidings_cluster PRIVATE TIDINGS_VERSION="${PROJECT_VERSION}")
