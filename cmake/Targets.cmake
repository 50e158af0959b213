# Compiler settings, and the functions that make a folder into a target.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()
if(NOT CMAKE_RUNTIME_OUTPUT_DIRECTORY)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
endif()

add_link_options(LINKER:--as-needed)
# Symbols are bound at start-up, so that the tables of their addresses can be made read-only.
add_link_options(LINKER:-z,relro,-z,now)
if(TIDINGS_SANITIZERS)
  add_compile_options(-fsanitize=${TIDINGS_SANITIZERS} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${TIDINGS_SANITIZERS})
endif()
if(TIDINGS_SANITIZERS MATCHES thread)
  add_compile_options(-Wno-tsan)  # Asio has fences, which TSan ignores, besides its mutexes.
endif()

# What all hand-written code is compiled with. Designated initializers may leave out fields.
# Another project's compiler may warn of more, which must not break its build.
add_library(tidings_options INTERFACE)
if(PROJECT_IS_TOP_LEVEL)
  target_compile_options(tidings_options INTERFACE -Wall -Wextra -Werror
                                                   -Wno-missing-field-initializers)
endif()
target_include_directories(tidings_options INTERFACE ${PROJECT_SOURCE_DIR})

# Makes the library tidings_NAME from this folder's sources, except main.cc. The other arguments
# go to target_link_libraries.
function(tidings_library name)
  file(GLOB sources CONFIGURE_DEPENDS *.cc)
  list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
  add_library(tidings_${name} STATIC ${sources})
  target_link_libraries(tidings_${name} PUBLIC tidings_options ${ARGN})
endfunction()

# Makes the Catch2 program NAME_test from this folder's sources, linked to the other arguments.
function(tidings_test name)
  file(GLOB sources CONFIGURE_DEPENDS *.cc)
  add_executable(${name}_test ${sources})
  target_link_libraries(${name}_test PRIVATE tidings_options tidings_test_main ${ARGN})
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY
                                                ${PROJECT_BINARY_DIR}/tests/bin)
  add_test(NAME ${name} COMMAND ${name}_test)
  set_tests_properties(${name} PROPERTIES TIMEOUT 600)
endfunction()
