cmake_minimum_required(VERSION 3.25)
project(Tidings VERSION 0.1.0 LANGUAGES CXX)

option(TIDINGS_BUILD_TESTS "Build the tests and the benchmark's load drivers" ON)
set(TIDINGS_SANITIZERS "" CACHE STRING "Value for -fsanitize=, such as address,undefined")

include(cmake/Targets.cmake)
include(cmake/Dependencies.cmake)

add_subdirectory(proto)
add_subdirectory(core)
add_subdirectory(net)
add_subdirectory(storage)
add_subdirectory(server)

if(TIDINGS_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
