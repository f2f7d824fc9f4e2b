/* cc main.c $(pkg-config --cflags --libs polypool), then run it in examples/scripts. */
#include <polypool.h>
#include <stdio.h>

static int fail(tp_error* error) {
  fprintf(stderr, "%s\n", tp_error_message(error));
  tp_error_free(error);
  return 1;
}

int main(void) {
  const char* scripts[] = {"primes.js", "similarity.py", "words.lua"};
  const char* args[] = {"{\"below\": 1000000}", "[\"kitten\", \"sitting\"]",
                        "\"one pool for all\""};
  tp_task* tasks[3];
  tp_pool* pool;
  tp_error* error;

  if (tp_create(NULL, &pool, &error) != TP_OK) return fail(error);
  for (int i = 0; i < 3; i++) {
    if (tp_submit(pool, scripts[i], args[i], NULL, &tasks[i], &error) != TP_OK) return fail(error);
  }
  for (int i = 0; i < 3; i++) {
    const char* json;
    tp_wait(tasks[i], -1);
    if (tp_task_json(tasks[i], &json, &error) != TP_OK) return fail(error);
    printf("%s: %s\n", scripts[i], json);
    tp_task_free(tasks[i]);
  }
  tp_destroy(pool);
  return 0;
}
