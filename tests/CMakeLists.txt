find_package(Catch2 2 REQUIRED)
find_package(rapidcheck REQUIRED)

add_library(tidings_test_main STATIC main.cc)
target_link_libraries(tidings_test_main PUBLIC Catch2::Catch2 rapidcheck)

file(GLOB_RECURSE suites CONFIGURE_DEPENDS */CMakeLists.txt)
list(FILTER suites EXCLUDE REGEX "/node_modules/")
list(REMOVE_ITEM suites ${CMAKE_CURRENT_LIST_FILE})
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
