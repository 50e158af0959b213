add_subdirectory(resource)
