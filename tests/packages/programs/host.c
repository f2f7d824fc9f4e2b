#include <polypool.h>
#include <stdio.h>

static int fail(const tp_error* error) {
  fprintf(stderr, "%s\n", tp_error_message(error));
  return 1;
}

int main(void) {
  const char* scripts[] = {"double.js", "double.py", "double.lua"};
  tp_pool* pool = NULL;
  tp_error* error = NULL;
  if (tp_global(&pool, &error) != TP_OK) return fail(error);
  for (int i = 0; i < 3; i++) {
    tp_task* task = NULL;
    const char* json = NULL;
    if (tp_submit(pool, scripts[i], "21", NULL, &task, &error) != TP_OK) return fail(error);
    if (tp_wait(task, -1) != TP_OK) return fail(tp_task_error(task));
    if (tp_task_json(task, &json, &error) != TP_OK) return fail(error);
    puts(json);
    tp_task_free(task);
  }
  return 0;
}
