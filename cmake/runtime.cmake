# The build makes the same tree that it installs, in runtime/. The library finds the runners and the
# command from its own path, so this layout is fixed, and the tree can move as a whole:
#
#   bin/polypool   include/   lib/libpolypool.so.0   lib/polypool/{node,python,lua,native}/
#
# The library is lib/libpolypool.0.dylib on macOS, and lib/polypool.dll on Windows.
set(RUNTIME ${PROJECT_BINARY_DIR}/runtime)
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
# The other component, development, is what pkg-config, CMake and -lpolypool look for.
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME runtime)

# Copies the files that follow, given relative to the current directory, and installs them.
function(ship target destination)
  foreach(file IN LISTS ARGN)
    set(copy ${RUNTIME}/${destination}/${file})
    add_custom_command(OUTPUT ${copy} DEPENDS ${file}
      COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_CURRENT_SOURCE_DIR}/${file} ${copy} COMMENT "Copying ${file}")
    list(APPEND copies ${copy})
    get_filename_component(folder ${file} DIRECTORY)
    install(FILES ${file} DESTINATION ${destination}/${folder})
  endforeach()
  add_custom_target(${target} ALL DEPENDS ${copies})
endfunction()

# Windows has no rpath, and looks for a program's libraries beside it.
function(copy_library_beside target destination)
  set(copy ${RUNTIME}/${destination}/polypool.dll)
  add_custom_command(OUTPUT ${copy} DEPENDS polypool COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:polypool> ${copy})
  target_sources(${target} PRIVATE ${copy})
  install(TARGETS polypool RUNTIME DESTINATION ${destination} ARCHIVE DESTINATION lib)
endfunction()

# Builds a target into the tree, and installs it. It finds its libraries in the tree's lib/.
function(place target destination)
  file(RELATIVE_PATH to_lib /${destination} /lib)
  set_target_properties(${target} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${RUNTIME}/${destination}
    RUNTIME_OUTPUT_DIRECTORY ${RUNTIME}/${destination}
    ARCHIVE_OUTPUT_DIRECTORY ${RUNTIME}/${destination}
    INSTALL_RPATH "${ORIGIN}/${to_lib}")
  install(TARGETS ${target} ${ARGN}
    LIBRARY DESTINATION ${destination} NAMELINK_COMPONENT development
    ARCHIVE DESTINATION ${destination}
    RUNTIME DESTINATION ${destination})
  get_target_property(type ${target} TYPE)
  if(WIN32 AND type STREQUAL EXECUTABLE)
    copy_library_beside(${target} ${destination})
  endif()
endfunction()
