find_package(Threads REQUIRED)
add_executable(bench_c c/measure.c)
target_link_libraries(bench_c PRIVATE polypool Threads::Threads)
