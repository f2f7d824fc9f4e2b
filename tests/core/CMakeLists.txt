find_package(GTest REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
add_executable(core_tests ${sources})
target_link_libraries(core_tests PRIVATE polypool_core GTest::gtest_main)

add_executable(bench_scheduler scheduler_bench.cpp)
target_link_libraries(bench_scheduler PRIVATE polypool_core)
