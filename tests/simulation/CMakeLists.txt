tidings_library(simulation PRIVATE tidings_model tidings_operations tidings_simulated)

add_executable(simulate main.cc)
target_link_libraries(simulate PRIVATE tidings_simulation CLI11::CLI11 spdlog::spdlog)
set_target_properties(simulate PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

set(seeds 2000)
if(TIDINGS_SANITIZERS)
  set(seeds 200)
endif()
add_test(NAME simulation COMMAND simulate --seeds ${seeds})
set_tests_properties(simulation PROPERTIES TIMEOUT 600)
