# zig's linker crashes on a bundle, and dlopen takes a library as well.
set(CMAKE_SHARED_MODULE_CREATE_CXX_FLAGS -dynamiclib)
# On a Mac, CMake would learn from the system's version that it has an rpath.
foreach(language C CXX)
  foreach(kind SHARED_LIBRARY EXECUTABLE)
    set(CMAKE_${kind}_RUNTIME_${language}_FLAG -Wl,-rpath,)
  endforeach()
endforeach()
