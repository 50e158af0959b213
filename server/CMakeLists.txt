add_subdirectory(filter)
add_subdirectory(resource)
