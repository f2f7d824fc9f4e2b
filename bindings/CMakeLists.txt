add_subdirectory(node)
