#include "support.h"

#include "harness.h"

static pid_t server;

const char* text(const char* format, ...) {
  static _Thread_local char buffers[16][2048];
  static _Thread_local unsigned next;
  char* buffer = buffers[next++ % 16];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(buffer, sizeof *buffers, format, arguments);
  va_end(arguments);
  return buffer;
}

const char* object(const char* members) {
  char* json = (char*)text("{%s}", members);
  for (char* quote = json; (quote = strchr(quote, '\''));) *quote = '"';
  return json;
}

const char* script_path(const char* extension) { return text(SCRIPTS "tasks.%s", extension); }

const char* pool_options(const char* members) {
  return object(text("'runtimes':{'probe':{'command':'" PROBE_RUNNER
                     "','extensions':['probe']},'steps':{'command':'" STEP_RUNNER
                     "'},'service':{'command':'" SERVICE_RUNNER "','extensions':['job']}}%s%s",
                     *members ? "," : "", members));
}

tp_pool* create(const char* members) {
  if (strcmp(current_variant, "shared") == 0) {
    if (!server) start_server(members);
    members = text("'shared':'test'%s%s", *members ? "," : "", members);
  }
  tp_pool* pool;
  tp_error* error;
  if (tp_create(pool_options(members), &pool, &error)) fail_msg("%s", tp_error_message(error));
  return pool;
}

tp_task* submit_with(tp_pool* pool, const char* script, const char* members, const char* arg) {
  tp_task* task;
  tp_error* error;
  if (tp_submit(pool, script_path(script), arg, object(members), &task, &error))
    fail_msg("%s", tp_error_message(error));
  return task;
}

tp_task* submit(tp_pool* pool, const char* script, const char* name, const char* arg) {
  return submit_with(pool, script, text("'name':'%s'", name), arg);
}

void write_file(const char* path, const char* content) {
  FILE* file = fopen("new", "w");
  assert_true(file && fputs(content, file) >= 0 && fclose(file) == 0);
  replace_file("new", path);
}

tp_task* run_job(tp_pool* pool, const char* name, const char* members, long arg) {
  tp_task* task;
  tp_error* error;
  if (access(JOB, F_OK) != 0) write_file(JOB, "1");
  const char* options = object(text("'name':'%s'%s%s", name, *members ? "," : "", members));
  if (tp_submit(pool, JOB, text("%ld", arg), options, &task, &error))
    fail_msg("%s", tp_error_message(error));
  return task;
}

static const char* result_of(tp_task* task) {
  const char* json;
  if (tp_wait(task, -1) != TP_OK) fail_msg("%s", tp_error_message(tp_task_error(task)));
  assert_null(tp_task_error(task));
  assert_ok(tp_task_json(task, &json, NULL));
  return json;
}

void expect_result(tp_task* task, const char* json) {
  assert_string_equal(result_of(task), json);
  tp_task_free(task);
}

long integer_result(tp_task* task) {
  const long value = strtol(result_of(task), NULL, 10);
  tp_task_free(task);
  return value;
}

static void check_error(const tp_error* error, tp_status status, const char* message_part) {
  assert_non_null(error);
  assert_contains(tp_error_message(error), message_part);
  assert_string_equal(tp_status_name(tp_error_status(error)), tp_status_name(status));
}

void expect_failure(tp_task* task, tp_status status, const char* message_part) {
  const tp_status ended = tp_wait(task, -1);
  check_error(tp_task_error(task), status, message_part);
  assert_int_equal(ended, status);
  tp_task_free(task);
}

void expect_error(tp_error* error, tp_status status, const char* message_part) {
  check_error(error, status, message_part);
  tp_error_free(error);
}

void expect_working(tp_pool* pool) { expect_result(submit(pool, PROBE, "echo", "[1]"), "[1]"); }

long statistic(tp_pool* pool, const char* key) {
  char* json;
  assert_ok(tp_stats(pool, NULL, &json, NULL));
  const char* label = text("\"%s\":", key);
  const char* found = strstr(json, label);
  const long value = found ? strtol(found + strlen(label), NULL, 10) : 0;
  tp_text_free(json);
  return value;
}

tp_queue* create_queue(tp_pool* pool) {
  tp_queue* queue;
  assert_ok(tp_queue_create(pool, NULL, &queue, NULL));
  return queue;
}

tp_script* prepare(tp_pool* pool, const char* members) {
  tp_script* script;
  assert_ok(tp_prepare(pool, script_path(PROBE), object(members), &script, NULL));
  return script;
}

tp_status enqueue(tp_queue* queue, tp_script* script, uint64_t tag, const char* json) {
  return tp_queue_submit(queue, script, tag, TP_FORMAT_JSON, json, strlen(json), NULL);
}

Event next_event(tp_queue* queue) {
  static int32_t index, count;
  if (index == count) index = 0, count = tp_queue_drain(queue, -1);
  Event event;
  assert_ok(tp_queue_event(queue, index++, &event.tag, &event.type, &event.status, &event.format,
                           &event.data, &event.size));
  return event;
}

void expect_event(tp_queue* queue, uint64_t tag, int32_t type, tp_status status, const char* json) {
  const Event event = next_event(queue);
  assert_int_equal(event.tag, tag);
  assert_int_equal(event.type, type);
  assert_int_equal(event.status, status);
  if (!json) return;
  char* value;
  assert_ok(tp_value_json(event.data, event.size, NULL, &value, NULL));
  assert_string_equal(value, json);
  tp_text_free(value);
}

tp_task* occupy(tp_pool* pool) {
  tp_task* task = submit(pool, PROBE, "gate", "0");
  await_start();
  return task;
}

pid_t start_server(const char* members) {
  server = spawn_server(pool_options(text("'shared':'test'%s%s", *members ? "," : "", members)));
  char* json;
  while (tp_shared_stats("test", &json, NULL) != TP_OK) usleep(1000);
  tp_text_free(json);
  return server;
}

void forget_server(void) { server = 0; }

void stop_server(void) {
  if (server) end_server(server);
}
