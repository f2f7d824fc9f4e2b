foreach(example c dlopen plugins)
  add_executable(example_${example} ${example}/main.c)
endforeach()
add_executable(example_runtime custom-runtime/runner.c)

foreach(example c plugins runtime)
  target_link_libraries(example_${example} PRIVATE polypool)
endforeach()
target_link_libraries(example_dlopen PRIVATE ${CMAKE_DL_LIBS})

add_library(example_native MODULE native/image.c)
target_include_directories(example_native PRIVATE ../capi)
set_target_properties(example_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
