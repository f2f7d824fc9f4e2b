cmake_minimum_required(VERSION 3.22)
project(host C)

find_package(polypool 0.1 REQUIRED)
add_executable(host host.c)
target_link_libraries(host PRIVATE polypool::polypool)
