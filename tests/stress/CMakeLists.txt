add_executable(stress_run book.cpp main.cpp saboteur.cpp submitter.cpp)
target_link_libraries(stress_run PRIVATE polypool Threads::Threads)
target_compile_definitions(stress_run PRIVATE SCRIPTS="${CMAKE_CURRENT_SOURCE_DIR}/scripts/"
  COMMAND="$<TARGET_FILE:polypool_cli>")
add_dependencies(stress_run polypool_cli)
