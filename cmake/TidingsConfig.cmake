# Read by find_package(Tidings). Defines the target Tidings::client.

include(${CMAKE_CURRENT_LIST_DIR}/ClientDependencies.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/TidingsTargets.cmake)
