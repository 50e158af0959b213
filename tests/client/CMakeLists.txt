tidings_test(client Tidings::client)
target_sources(client_test PRIVATE support/daemon.cc support/scene.cc)
# Alone, each file would spend most of its time on the same headers. No test times the code.
set_target_properties(client_test PROPERTIES UNITY_BUILD ON)
target_compile_options(client_test PRIVATE -O0)
target_compile_definitions(client_test PRIVATE TIDINGS_EXAMPLES="${PROJECT_BINARY_DIR}/examples")
add_dependencies(client_test example_ledger example_own_test example_quickstart)

# An outside project could not link a sanitized library, and would learn nothing new.
if(NOT TIDINGS_SANITIZERS)
  set(check ${CMAKE_CURRENT_SOURCE_DIR}/packaging/check.sh)
  add_test(NAME client_installed COMMAND ${check} installed ${PROJECT_BINARY_DIR})
  add_test(NAME client_fetched COMMAND ${check} fetched)
  set_tests_properties(client_installed client_fetched PROPERTIES TIMEOUT 600)
endif()
