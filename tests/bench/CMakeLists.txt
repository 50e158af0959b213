# The benchmark's load drivers, load-NAME. Only the target bench_drivers builds them.

if(TIDINGS_SANITIZERS)
  return()
endif()

pkg_check_modules(bench_amqp REQUIRED IMPORTED_TARGET librabbitmq)

file(GLOB sources CONFIGURE_DEPENDS drivers/load/*.cc)
add_library(bench_load STATIC EXCLUDE_FROM_ALL ${sources})
target_link_libraries(bench_load PUBLIC tidings_options fmt::fmt Threads::Threads
                                 PRIVATE CLI11::CLI11)

# The Pub/Sub driver but for its main(). The library's driver makes and checks the same messages.
find_package(simdjson REQUIRED)
file(GLOB pubsub_parts CONFIGURE_DEPENDS drivers/pubsub/*.cc)
list(FILTER pubsub_parts EXCLUDE REGEX "/main\\.cc$")
add_library(bench_pubsub STATIC EXCLUDE_FROM_ALL ${pubsub_parts})
target_link_libraries(bench_pubsub PUBLIC bench_load Tidings::grpc
                                   PRIVATE absl::strings simdjson::simdjson)

add_custom_target(bench_drivers)

# Makes the program load-NAME from drivers/NAME/, linked to the other arguments.
function(bench_driver name)
  file(GLOB sources CONFIGURE_DEPENDS drivers/${name}/*.cc)
  list(REMOVE_ITEM sources ${pubsub_parts})
  add_executable(load-${name} EXCLUDE_FROM_ALL ${sources})
  target_link_libraries(load-${name} PRIVATE bench_load ${ARGN})
  set_target_properties(load-${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY
                                                ${PROJECT_BINARY_DIR}/tests/bin)
  add_dependencies(bench_drivers load-${name})
endfunction()

bench_driver(pubsub bench_pubsub)
bench_driver(library bench_pubsub Tidings::client)
bench_driver(nats)
bench_driver(redis)
bench_driver(rabbit PkgConfig::bench_amqp)
