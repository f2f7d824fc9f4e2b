/* A runtime for a tiny language: a ".rpn" file is arithmetic in reverse Polish notation, in which
 * `x` is the task's argument. See docs/adding-a-language.md. */
#include <polypool_worker.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_DEPTH = 64 };

/* Returns NULL, or what is wrong with the program. */
static const char* evaluate(FILE* program, double x, double* result) {
  double stack[MAX_DEPTH];
  int depth = 0;
  char word[64];
  while (fscanf(program, "%63s", word) == 1) {
    if (word[1] == '\0' && strchr("+-*/", word[0])) {
      if (depth < 2) return "an operator needs two numbers";
      const double b = stack[--depth];
      const double a = stack[depth - 1];
      stack[depth - 1] = word[0] == '+'   ? a + b
                         : word[0] == '-' ? a - b
                         : word[0] == '*' ? a * b
                                          : a / b;
      continue;
    }
    if (depth == MAX_DEPTH) return "the stack is too deep";
    char* end;
    const double number = strtod(word, &end);
    if (*end != '\0' && strcmp(word, "x") != 0)
      return "a word is neither a number, an operator nor x";
    stack[depth++] = *end == '\0' ? number : x;
  }
  if (depth != 1) return "the program must leave one number";
  *result = stack[0];
  return NULL;
}

static void run_job(tp_worker* worker) {
  int32_t job, entry;
  const void* data;
  uint64_t size;
  tp_worker_job(worker, &job, &entry, NULL, NULL, &data, &size);
  tp_job_begin(worker, job);

  char* json = NULL;
  char* end = NULL;
  tp_value_json(data, size, "arg", &json, NULL);
  const double x = json ? strtod(json, &end) : 0;
  const int is_number = end != json;
  tp_text_free(json);

  FILE* program = fopen(tp_worker_script(worker, entry), "r");
  double result = 0;
  const char* problem = program ? evaluate(program, x, &result) : "the file cannot be read";
  if (program) fclose(program);
  if (problem) {
    tp_job_fail(worker, job, TP_LOAD_FAILED, problem);
  } else if (!is_number && size > 0) {
    tp_job_fail(worker, job, TP_BAD_VALUE, "arg: it is not a number");
  } else {
    char text[32];
    const int length = snprintf(text, sizeof text, "%.17g", result);
    tp_job_finish(worker, job, TP_OK, TP_FORMAT_JSON, text, length);
  }
}

int main(void) {
  tp_worker* worker;
  tp_error* error;
  if (tp_worker_open(0, &worker, &error) != TP_OK) {
    fprintf(stderr, "%s\n", tp_error_message(error));
    return 1;
  }
  while (tp_worker_next(worker, -1) == TP_NEXT_JOB) run_job(worker);
  return 0;
}
