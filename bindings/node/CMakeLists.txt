find_path(NODE_API include/node_api.h PATHS ${PROJECT_SOURCE_DIR}/node_modules/node-api-headers
  NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH)
if(NOT NODE_API)
  find_program(NPM npm)
  if(NOT NPM)
    leave_out(js npm)
    return()
  endif()
  set(project ${CMAKE_CURRENT_BINARY_DIR}/npm)
  file(COPY ${PROJECT_SOURCE_DIR}/package.json ${PROJECT_SOURCE_DIR}/package-lock.json DESTINATION ${project})
  execute_process(COMMAND ${NPM} ci --global=false --omit=dev --ignore-scripts --no-audit --no-fund
    WORKING_DIRECTORY ${project} COMMAND_ERROR_IS_FATAL ANY)
  set(NODE_API ${project}/node_modules/node-api-headers)
endif()

set(home lib/polypool/node)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.js *.mjs *.d.ts)
ship(node ${home} ${sources})

# Without this, a package.json further up could make Node read these files as ES modules.
file(WRITE ${RUNTIME}/${home}/package.json "{\"type\": \"commonjs\"}\n")
install(FILES ${RUNTIME}/${home}/package.json DESTINATION ${home})

functions_in(${PROJECT_SOURCE_DIR}/capi/polypool.map names)
list(JOIN names ")\nFUNCTION(" lines)
file(CONFIGURE OUTPUT functions.inc CONTENT "FUNCTION(${lines})\n")

add_library(node_addon MODULE addon/addon.cpp)
target_include_directories(node_addon PRIVATE ${PROJECT_SOURCE_DIR}/capi ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(node_addon SYSTEM PRIVATE ${NODE_API}/include)
target_compile_definitions(node_addon PRIVATE BUILDING_NODE_EXTENSION NAPI_VERSION=8)
target_link_libraries(node_addon PRIVATE polypool_os_front)
set(imports ${CMAKE_CURRENT_BINARY_DIR}/libnode_api.a)
if(WIN32)
  execute_process(COMMAND ${CMAKE_DLLTOOL} -d ${NODE_API}/def/node_api.def -l ${imports} COMMAND_ERROR_IS_FATAL ANY)
endif()
link_to_interpreter(node_addon ${imports})
set_target_properties(node_addon PROPERTIES OUTPUT_NAME addon PREFIX "" SUFFIX .node
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
place(node_addon ${home})

# For NODE_PATH, under ./dev exec.
if(NOT CMAKE_HOST_WIN32)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/node_path)
  file(CREATE_LINK ../runtime/${home} ${PROJECT_BINARY_DIR}/node_path/polypool SYMBOLIC)
endif()
