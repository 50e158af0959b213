tidings_library(postgres_store PUBLIC tidings_storage tidings_postgres PRIVATE tidings_net CURL::libcurl PkgConfig::isal spdlog::spdlog)
