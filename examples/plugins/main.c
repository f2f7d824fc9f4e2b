/* Prices an order through Lua plug-ins. One that hangs or crashes is skipped.
 * Usage: main PLUGIN... */
#include <polypool.h>
#include <stdio.h>

int main(int argc, char** argv) {
  char order[1024] = "{\"items\": 12, \"cents\": 6000}";
  tp_pool* pool;
  if (tp_create("{\"timeout_ms\": 500}", &pool, NULL) != TP_OK) return 1;

  for (int i = 1; i < argc; i++) {
    tp_task* task;
    tp_error* error;
    const char* changed = NULL;
    if (tp_submit(pool, argv[i], order, NULL, &task, &error) == TP_OK) {
      tp_wait(task, -1);
      tp_task_json(task, &changed, &error);
    }
    if (changed) snprintf(order, sizeof order, "%s", changed);
    if (error) printf("skipped %s: %s\n", argv[i], tp_error_message(error));
    tp_error_free(error);
    tp_task_free(task);
  }
  puts(order);
  tp_destroy(pool);
  return 0;
}
