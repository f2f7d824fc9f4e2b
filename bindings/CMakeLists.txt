add_subdirectory(cli)
add_subdirectory(native)
if(NOT POLYPOOL_BINDINGS)
  return()
endif()

add_subdirectory(node)

find_swig()
if(NOT SWIG_USABLE)
  foreach(language python lua)
    leave_out(${language} "SWIG 4.2 or later, or else python3-venv to install it from PyPI")
  endforeach()
  return()
endif()

# Builds a module from the current directory's native.i and values.cpp. SWIG gets the other arguments.
function(swig_module target)
  set(wrapper ${CMAKE_CURRENT_BINARY_DIR}/native.cpp)
  set(shared ${PROJECT_SOURCE_DIR}/bindings/swig)
  set(capi ${PROJECT_SOURCE_DIR}/capi)
  add_custom_command(OUTPUT ${wrapper}
    DEPENDS native.i native.hpp ${shared}/polypool.i ${capi}/polypool.h ${capi}/polypool_worker.h
    COMMAND ${SWIG_EXECUTABLE} -c++ ${ARGN} -I${shared} -I${capi} -o ${wrapper} ${CMAKE_CURRENT_SOURCE_DIR}/native.i)
  set_source_files_properties(${wrapper} PROPERTIES COMPILE_OPTIONS -w)
  add_library(${target} MODULE ${wrapper} values.cpp)
  target_include_directories(${target} PRIVATE . ${shared})
  target_link_libraries(${target} PRIVATE polypool)
  set_target_properties(${target} PROPERTIES PREFIX "" CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
endfunction()

add_subdirectory(python)
add_subdirectory(lua)
