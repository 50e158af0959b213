# The client library. It links nothing of the server, and includes only core/wire.h.

file(GLOB sources CONFIGURE_DEPENDS src/*.cc)
file(GLOB headers CONFIGURE_DEPENDS include/tidings/*.h)
add_library(tidings_client STATIC ${sources})
add_library(Tidings::client ALIAS tidings_client)
set_target_properties(tidings_client PROPERTIES EXPORT_NAME client)
target_sources(tidings_client PUBLIC FILE_SET HEADERS BASE_DIRS include FILES ${headers})
target_compile_features(tidings_client PUBLIC cxx_std_20)
target_link_libraries(tidings_client
  PUBLIC absl::any_invocable absl::status absl::statusor
  PRIVATE $<BUILD_INTERFACE:tidings_options> tidings_proto PkgConfig::tidings_grpc absl::cleanup
          absl::strings Threads::Threads)

if(TIDINGS_BUILD_CLI AND EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/cli/CMakeLists.txt)
  add_subdirectory(cli)
endif()
