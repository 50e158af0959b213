# The CMakeLists.txt of an outside project. check.sh copies it beside an example.
cmake_minimum_required(VERSION 3.25)
project(Shop LANGUAGES CXX)

if(TIDINGS_URL)
  include(FetchContent)
  FetchContent_Declare(Tidings GIT_REPOSITORY ${TIDINGS_URL} GIT_TAG main)
  FetchContent_MakeAvailable(Tidings)
else()
  find_package(Tidings 0.1 REQUIRED)
endif()

add_executable(own_test own_test.cc)
target_link_libraries(own_test PRIVATE Tidings::client)
