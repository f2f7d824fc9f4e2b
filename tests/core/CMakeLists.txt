find_package(GTest REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(core_tests ${sources})
target_link_libraries(core_tests PRIVATE polypool_core GTest::gtest_main)
