# Linux or macOS, with the Clang and the C libraries of ZIG. ZIG_TARGET is such as aarch64-linux-gnu.2.28.
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES ZIG ZIG_TARGET)
string(REGEX MATCH "^[^-]+" CMAKE_SYSTEM_PROCESSOR ${ZIG_TARGET})
if(ZIG_TARGET MATCHES macos)
  set(CMAKE_SYSTEM_NAME Darwin)
  set(CMAKE_PROJECT_INCLUDE ${CMAKE_CURRENT_LIST_DIR}/zig-macos.cmake)
  # CMake insists on one, though each file is linked with its final names.
  set(CMAKE_INSTALL_NAME_TOOL false CACHE FILEPATH "")
else()
  set(CMAKE_SYSTEM_NAME Linux)
endif()

set(CMAKE_C_COMPILER ${ZIG} cc -target ${ZIG_TARGET})
set(CMAKE_CXX_COMPILER ${ZIG} c++ -target ${ZIG_TARGET})
set(CMAKE_AR ${ZIG} CACHE FILEPATH "")
foreach(language C CXX)
  set(CMAKE_${language}_FLAGS_INIT "-g0 -fno-sanitize=undefined")
  set(CMAKE_${language}_CREATE_STATIC_LIBRARY "<CMAKE_AR> ar rcs <TARGET> <OBJECTS>")
endforeach()

# This machine's strip knows only its own files, so the linker strips.
set(CMAKE_STRIP "" CACHE FILEPATH "")
foreach(kind EXE SHARED MODULE)
  set(CMAKE_${kind}_LINKER_FLAGS_INIT -s)
endforeach()
if(ZIG_TARGET MATCHES musl)
  # A static program can load no library.
  string(APPEND CMAKE_EXE_LINKER_FLAGS_INIT " -dynamic")
endif()
include(${CMAKE_CURRENT_LIST_DIR}/search.cmake)
