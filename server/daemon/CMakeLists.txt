tidings_library(daemon PUBLIC tidings_api tidings_cluster PRIVATE tidings_declared tidings_console tidings_exports tidings_file_export tidings_maintenance tidings_postgres_store tidings_rocksdb tidings_sinks tidings_table_export tidings_transform Boost::json CLI11::CLI11 CURL::libcurl spdlog::spdlog tidings_yaml yaml-cpp)
target_compile_definitions(tidings_daemon PRIVATE TIDINGS_VERSION="${PROJECT_VERSION}")

add_executable(tidingsd main.cc)
target_link_libraries(tidingsd PRIVATE tidings_daemon spdlog::spdlog)
add_dependencies(tidingsd tidings-js)
