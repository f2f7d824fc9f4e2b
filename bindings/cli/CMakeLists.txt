add_executable(polypool_cli main.cpp flags.cpp lines.cpp map.cpp progress_bar.cpp run.cpp session.cpp shared.cpp)
target_link_libraries(polypool_cli PRIVATE polypool)
set_target_properties(polypool_cli PROPERTIES OUTPUT_NAME polypool)
place(polypool_cli bin)
