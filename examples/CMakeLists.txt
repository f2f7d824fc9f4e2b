foreach(example c dlopen plugins)
  add_executable(example_${example} ${example}/main.c)
endforeach()
add_executable(example_runtime custom-runtime/runner.c)

foreach(example c plugins runtime)
  target_link_libraries(example_${example} PRIVATE polypool)
endforeach()
target_link_libraries(example_dlopen PRIVATE ${CMAKE_DL_LIBS})
