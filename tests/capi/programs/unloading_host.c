// A host that is not linked to the library. It unloads it while a task is in flight.
#include <dlfcn.h>
#include <polypool.h>
#include <stddef.h>

#define FIND(name) ((__typeof__(name)*)dlsym(library, #name))

int main(int argc, char** argv) {
  void* library = argc == 2 ? dlopen(argv[1], RTLD_NOW) : NULL;
  tp_pool* pool;
  tp_task* task;
  if (!library || FIND(tp_global)(&pool, NULL) != TP_OK) return 1;
  if (FIND(tp_submit)(pool, SCRIPTS "tasks.lua", "1", NULL, &task, NULL) != TP_OK) return 2;
  if (dlclose(library) != 0) return 3;
  library = dlopen(argv[1], RTLD_NOW | RTLD_NOLOAD);
  if (!library || FIND(tp_wait)(task, -1) != TP_OK) return 4;
  FIND(tp_task_free)(task);
  return dlclose(library);
}
