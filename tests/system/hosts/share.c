/* As share.js. A freed share is no handle, so its last line is about the JSON that stood for it. */
#include <polypool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COUNTS = 100 };

static tp_pool* pool;
static const char* script;

static void require(tp_status status) {
  if (status != TP_OK) abort();
}

/* Prints the result, which is text, or the error; or with `quiet`, requires that there is none. */
static void run(const char* name, const char* arg, int quiet) {
  char options[64];
  snprintf(options, sizeof options, "{\"name\": \"%s\"}", name);
  tp_task* task = NULL;
  tp_error* error = NULL;
  const char* json = NULL;
  tp_status status = tp_submit(pool, script, arg, options, &task, &error);
  if (status == TP_OK) {
    tp_wait(task, -1);
    status = tp_task_json(task, &json, &error);
  }
  if (quiet) {
    require(status);
  } else if (json) {
    printf("%.*s\n", (int)strlen(json) - 2, json + 1);
  } else {
    puts(tp_error_message(error));
  }
  tp_error_free(error);
  tp_task_free(task);
}

static void describe(int id, const char* table) {
  char arg[256];
  snprintf(arg, sizeof arg, "{\"id\": %d, \"inside\": [%s]}", id, table);
  run("describe", arg, 0);
}

static tp_share* share_table(uint32_t size) {
  static const char head[] = "\x82\xa4name\xa5table\xa5\x62ytes\xc6";
  const size_t start = sizeof head - 1 + sizeof size;
  char* value = malloc(start + size);
  if (!value) abort();
  const uint32_t big_endian = __builtin_bswap32(size);
  memcpy(value, head, sizeof head - 1);
  memcpy(value + sizeof head - 1, &big_endian, sizeof size);
  memset(value + start, 1, size);
  value[start + size - 1] = 2;
  tp_share* share = NULL;
  require(tp_share_value(pool, TP_FORMAT_MSGPACK, value, start + size, 0, &share, NULL));
  free(value);
  return share;
}

static void count(void) {
  const uint8_t zeros[2 + COUNTS] = {0xc4, COUNTS};
  tp_share* share = NULL;
  tp_view* view = NULL;
  void* memory = NULL;
  uint64_t size = 0;
  require(tp_share_value(pool, TP_FORMAT_MSGPACK, zeros, sizeof zeros, 1, &share, NULL));
  require(tp_share_view(share, TP_VIEW_SHARED, &view, NULL));
  tp_view_memory(view, &memory, &size);
  uint8_t* counts = memory;
  counts[0] = 40;
  for (int index = 0; index < COUNTS; index++) {
    char arg[256];
    snprintf(arg, sizeof arg, "{\"bytes\": %s, \"index\": %d}", tp_share_json(share), index);
    run("increment", arg, 1);
  }
  tp_share_free(share);
  for (int index = 0; index < COUNTS; index++)
    printf("%d%c", counts[index], index + 1 < COUNTS ? ' ' : '\n');
  tp_view_free(view);
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  setvbuf(stdout, NULL, _IOLBF, 0);
  script = argv[1];
  require(tp_global(&pool, NULL));
  tp_share* share = share_table((uint32_t)strtoul(argv[2], NULL, 10));
  char table[128];
  snprintf(table, sizeof table, "%s", tp_share_json(share));
  describe(7, table);
  run("scribble", table, 1);
  describe(8, table);
  count();

  if (getchar() == EOF) return 1;
  tp_share_free(share);
  describe(9, table);
  while (getchar() != EOF) continue;
  return 0;
}
