/* As host.js. */
#include <polypool.h>
#include <stdio.h>
#include <string.h>

int main(void) {
  static char line[1 << 16];
  while (fgets(line, sizeof line, stdin)) {
    const char* script = strtok(line, "\t");
    const char* name = strtok(NULL, "\t");
    const char* arg = strtok(NULL, "\t");
    char options[256];
    snprintf(options, sizeof options, "{\"name\": \"%s\"}", name);

    tp_pool* pool = NULL;
    tp_task* task = NULL;
    tp_error* error = NULL;
    const char* json = NULL;
    tp_status status = tp_global(&pool, &error);
    if (status == TP_OK) status = tp_submit(pool, script, arg, options, &task, &error);
    if (status == TP_OK) {
      tp_wait(task, -1);
      status = tp_task_json(task, &json, &error);
    }
    printf("%s %s\n", tp_status_name(status), json ? json : tp_error_message(error));
    fflush(stdout);
    tp_error_free(error);
    tp_task_free(task);
  }
  return 0;
}
