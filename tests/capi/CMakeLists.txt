set(CMAKE_C_STANDARD 11)
add_compile_definitions(_GNU_SOURCE SCRIPTS="${CMAKE_CURRENT_SOURCE_DIR}/scripts/")
if(CMAKE_C_FLAGS MATCHES -fsanitize)
  add_compile_definitions(SANITIZED)
endif()

add_executable(probe_runner programs/probe_runner.c)
target_link_libraries(probe_runner PRIVATE polypool)
# With the released headers, so that every test also shows that such a runner keeps working.
target_include_directories(probe_runner BEFORE PRIVATE ../abi/0.1)

add_executable(step_runner programs/step_runner.c)
target_link_libraries(step_runner PRIVATE polypool)

add_executable(service_runner programs/service_runner.c)
target_link_libraries(service_runner PRIVATE polypool)

add_executable(unloading_host programs/unloading_host.c)
target_include_directories(unloading_host PRIVATE ${PROJECT_SOURCE_DIR}/capi)
target_link_libraries(unloading_host PRIVATE ${CMAKE_DL_LIBS})

file(GLOB sources CONFIGURE_DEPENDS *.c)
find_library(CMOCKA_LIBRARY cmocka REQUIRED)
add_executable(capi_tests ${sources})
target_link_libraries(capi_tests PRIVATE polypool ${CMOCKA_LIBRARY} Threads::Threads)
target_compile_definitions(capi_tests PRIVATE LIBRARY="$<TARGET_FILE:polypool>"
  PROBE_RUNNER="$<TARGET_FILE:probe_runner>" STEP_RUNNER="$<TARGET_FILE:step_runner>"
  SERVICE_RUNNER="$<TARGET_FILE:service_runner>" UNLOADING_HOST="$<TARGET_FILE:unloading_host>")
add_dependencies(capi_tests probe_runner step_runner service_runner unloading_host polypool_cli)
