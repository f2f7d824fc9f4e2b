# The runner carries its dependencies, so a .js task needs nothing installed in the user's project.
find_path(NODE_MODULES koffi/package.json PATHS ${PROJECT_SOURCE_DIR}/node_modules NO_DEFAULT_PATH)
if(NOT NODE_MODULES)
  find_program(NPM npm)
  if(NOT NPM)
    leave_out(js npm)
    return()
  endif()
  set(project ${CMAKE_CURRENT_BINARY_DIR}/npm)
  file(COPY ${PROJECT_SOURCE_DIR}/package.json ${PROJECT_SOURCE_DIR}/package-lock.json DESTINATION ${project})
  execute_process(COMMAND ${NPM} ci --global=false --omit=dev --ignore-scripts --no-audit --no-fund
    WORKING_DIRECTORY ${project} COMMAND_ERROR_IS_FATAL ANY)
  set(NODE_MODULES ${project}/node_modules)
endif()

set(home lib/polypool/node)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.js *.mjs *.d.ts)
ship(node ${home} ${sources})

# Without this, a package.json further up could make Node read these files as ES modules.
file(WRITE ${RUNTIME}/${home}/package.json "{\"type\": \"commonjs\"}\n")
# koffi has a binary for each C library. Debian's and Python's package tools refuse the foreign one.
set(foreign "musl_[a-z0-9]+")
if(ZIG_TARGET MATCHES musl OR EXISTS /etc/alpine-release)
  set(foreign "linux_[a-z0-9]+")
endif()
file(COPY ${NODE_MODULES}/koffi ${NODE_MODULES}/@koromix
  DESTINATION ${RUNTIME}/${home}/node_modules
  REGEX "/(doc|vendor|${foreign})$|\\.(map|md|cc|hh|inc|S|asm)$" EXCLUDE)
install(FILES ${RUNTIME}/${home}/package.json DESTINATION ${home})
install(DIRECTORY ${RUNTIME}/${home}/node_modules DESTINATION ${home})

# For NODE_PATH, under ./dev exec.
if(NOT CMAKE_HOST_WIN32)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/node_path)
  file(CREATE_LINK ../runtime/${home} ${PROJECT_BINARY_DIR}/node_path/polypool SYMBOLIC)
endif()
