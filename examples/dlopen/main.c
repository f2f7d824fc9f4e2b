/* No header and no linking: all that any language's FFI needs. Usage: main SCRIPT JSON */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>

int main(int argc, char** argv) {
  void* library = dlopen("libpolypool.so.0", RTLD_NOW);
  if (!library || argc != 3) {
    fprintf(stderr, "%s\n", library ? "usage: main SCRIPT JSON" : dlerror());
    return 2;
  }
  int32_t (*global)(void**, void**) = dlsym(library, "tp_global");
  int32_t (*submit)(void*, const char*, const char*, const char*, void**, void**) =
      dlsym(library, "tp_submit");
  int32_t (*wait_for)(void*, int64_t) = dlsym(library, "tp_wait");
  int32_t (*result)(void*, const char**, void**) = dlsym(library, "tp_task_json");
  const char* (*message)(void*) = dlsym(library, "tp_error_message");

  void* pool = NULL;
  void* task = NULL;
  void* error = NULL;
  const char* json = NULL;
  if (global(&pool, &error) == 0 && submit(pool, argv[1], argv[2], NULL, &task, &error) == 0) {
    wait_for(task, -1);
    result(task, &json, &error);
  }
  fprintf(error ? stderr : stdout, "%s\n", error ? message(error) : json);
  return error != NULL;
}
