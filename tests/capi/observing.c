// Output, logs, context, events and statistics.
#include "support.h"

typedef struct {
  uint64_t id;
  double started_ms, wait_ms, load_ms, run_ms;
  int32_t status, worker, pid, tries;
} Record;
_Static_assert(sizeof(Record) == TP_TASK_RECORD_SIZE, "as the header says");

static tp_pool* pool;
static tp_queue* queue;

static void set_up(const char* members) {
  write_file(JOB, "1");
  pool = create(members);
  queue = create_queue(pool);
}

static void tear_down(void) { tp_queue_free(queue), tp_destroy(pool); }

static tp_script* find(const char* members) {
  tp_script* script;
  assert_ok(tp_script_find(pool, JOB, object(members), NULL, &script, NULL));
  return script;
}

static const char* line_of(Event event) { return text("%.*s", (int)event.size, (char*)event.data); }

// The two streams may come in any order.
static void expect_printed(uint64_t tag, int lines, tp_status status) {
  int out = 0, err = 0;
  Event event = next_event(queue);
  for (; event.type != TP_EVENT_RESULT; event = next_event(queue)) {
    assert_int_equal(event.tag, tag);
    if (event.type == TP_EVENT_STDOUT) assert_string_equal(line_of(event), text("line %d", out++));
    if (event.type == TP_EVENT_STDERR)
      assert_string_equal(line_of(event), err++ ? "no end" : "bad \uFFFD");
  }
  assert_int_equal(event.status, status);
  assert_true(out == lines && err == 2);
}

TEST_POOLS(each_line_comes_before_its_tasks_result_even_after_a_crash) {
  set_up("'max_workers':1");
  for (int tag = 0; tag < 50; ++tag)
    assert_ok(enqueue(queue, find("'name':'print','output':true"), tag, text("%d", tag)));
  for (int tag = 0; tag < 50; ++tag) expect_printed(tag, tag, TP_OK);
  assert_ok(enqueue(queue, find("'name':'crash','output':true"), 1, "20000"));
  expect_printed(1, 20000, TP_WORKER_DIED);
  tear_down();
}

TEST_POOLS(a_flood_is_cut_and_says_how_much_was_dropped) {
  enum { LINES = 15000 };
  set_up("");
  assert_ok(enqueue(queue, find("'name':'flood','output':true"), 1, text("%d", LINES)));
  while (statistic(pool, "completed") == 0) usleep(1000);
  long arrived = 0, dropped = 0;
  for (Event event; (event = next_event(queue)).type != TP_EVENT_RESULT;) {
    const char* line = line_of(event);
    const bool is_notice = strncmp(line, "polypool: dropped ", 18) == 0;
    dropped += is_notice ? strtol(line + 18, NULL, 10) : 0;
    arrived += !is_notice;
  }
  assert_true(dropped > 0);
  assert_int_equal(arrived + dropped, LINES + 2);
  tear_down();
}

TEST_POOLS(logs_and_context_cross_only_when_asked_for) {
  set_up("'max_workers':1");
  tp_draft* draft;
  tp_error* error;
  assert_ok(enqueue(queue, find("'name':'log'"), 1, "0"));
  assert_ok(enqueue(queue, find("'name':'log','logs':true"), 2, "0"));
  expect_event(queue, 1, TP_EVENT_RESULT, TP_OK, NULL);
  expect_event(queue, 2, TP_EVENT_LOG, TP_OK, "7");
  expect_event(queue, 2, TP_EVENT_RESULT, TP_OK, NULL);

  tp_script* script = find("'name':'context','context':{'a':1}");
  assert_ok(tp_draft_create(pool, &draft, NULL));
  assert_int_equal(tp_draft_context(draft, "[]", 2, &error), TP_INVALID);
  expect_error(error, TP_INVALID, "context must be an object");
  assert_ok(tp_draft_context(draft, "{\"b\":2}", 7, NULL));
  assert_ok(tp_queue_post(queue, script, 1, draft, TP_FORMAT_JSON, "0", 1, NULL));
  assert_ok(tp_queue_post(queue, script, 2, draft, TP_FORMAT_JSON, "0", 1, NULL));
  assert_ok(enqueue(queue, find("'name':'context'"), 3, "0"));
  expect_event(queue, 1, TP_EVENT_RESULT, TP_OK, "{\"b\":2}");
  expect_event(queue, 2, TP_EVENT_RESULT, TP_OK, "{\"a\":1}");
  expect_event(queue, 3, TP_EVENT_RESULT, TP_OK, "0");
  tp_draft_free(draft), tear_down();
}

static Record expect_task_event(const char* name) {
  const Event event = next_event(queue);
  const char* script = event.data;
  assert_true(event.tag == 99 && event.type == TP_EVENT_TASKS);
  assert_contains(script, full_path(JOB));
  assert_string_equal(script + strlen(script) + 1, name);
  Record record;
  memcpy(&record, script + event.size - sizeof record, sizeof record);
  return record;
}

static void expect_worker_event(int32_t type, const char* part) {
  const Event event = next_event(queue);
  char* json;
  assert_int_equal(event.type, type);
  assert_ok(tp_value_json(event.data, event.size, NULL, &json, NULL));
  assert_contains(json, part);
  tp_text_free(json);
}

TEST_POOLS(a_listener_hears_of_tasks_and_workers) {
  set_up("'max_workers':1");
  assert_ok(tp_queue_listen(queue, TP_TOPIC_TASKS | TP_TOPIC_WORKERS, 99, NULL));
  const long id = integer_result(run_job(pool, "id", "", 0));
  expect_worker_event(TP_EVENT_WORKER_START, "\"language\":\"service\"");
  Record record = expect_task_event("id");
  assert_true((long)record.id == id && record.status == TP_OK && record.tries == 1);
  assert_true(record.worker == 1 && record.load_ms > 0 && record.wait_ms > record.load_ms);

  kill_process(record.pid);
  expect_worker_event(TP_EVENT_WORKER_EXIT, "\"reason\":\"crash\"");
  assert_int_equal(statistic(pool, "crash"), 1);

  assert_ok(tp_queue_listen(queue, TP_TOPIC_TASKS, 99, NULL));
  tp_task* task = run_job(pool, "gate", "'retries':1", 0);
  kill_process(await_start());
  const pid_t second = await_start();
  kill_process(second);
  tp_wait(task, -1);
  assert_contains(tp_error_fields(tp_task_error(task)), "\"tries\":2");
  expect_failure(task, TP_WORKER_DIED,
                 text(JOB ", function gate, worker 3 with pid %d, 2 tries)", (int)second));
  record = expect_task_event("gate");
  assert_true(record.status == TP_WORKER_DIED && record.pid == second && record.tries == 2);
  tear_down();
}

TEST_POOLS(each_item_of_a_map_has_an_id_and_an_event) {
  enum { ITEMS = 3000 };
  static bool is_told[ITEMS + 1];
  set_up("'max_workers':2");
  tp_map* map;
  assert_ok(tp_queue_listen(queue, TP_TOPIC_TASKS, 99, NULL));
  assert_ok(tp_map_create(queue, find("'name':'get'"), 1, NULL, 0, 0, 0, &map, NULL));
  for (int item = 0; item < ITEMS; ++item)
    assert_ok(tp_map_add(map, NULL, TP_FORMAT_MSGPACK, "", 1, NULL));
  tp_map_end(map);
  int told = 0;
  for (Event event; (event = next_event(queue)).type != TP_EVENT_RESULT;) {
    if (event.type != TP_EVENT_TASKS) continue;
    const char* payload = event.data;
    for (size_t at = (strlen(payload) + sizeof "get" + 8) / 8 * 8; at < event.size;
         at += sizeof(Record), ++told) {
      Record record;
      memcpy(&record, payload + at, sizeof record);
      assert_true(record.id <= ITEMS && !is_told[record.id]);
      is_told[record.id] = true;
    }
  }
  assert_int_equal(told, ITEMS);
  tp_map_free(map, TP_CANCEL_ANY), tear_down();
}

static void expect_statistics(const char* options, const char* part) {
  char* json;
  assert_ok(tp_stats(pool, object(options), &json, NULL));
  assert_contains(json, part);
  tp_text_free(json);
}

TEST_POOLS(statistics_are_kept_by_script_within_a_bound_and_by_interval) {
  set_up("");
  expect_result(run_job(pool, "set", "", 1), "1");
  expect_failure(run_job(pool, "set", "", -1), TP_SCRIPT_ERROR, "bad setting");
  const char* both = "\"name\":\"set\",\"completed\":1,\"failed\":1,\"wait_ms\":{\"sum\":";
  expect_statistics("'interval':true", both);
  expect_statistics("'interval':true", "\"scripts\":[]");
  expect_statistics("", both);
  expect_statistics("'spelling':'node'", "\"failed\":1,\"wait\":{\"sum\":");
  for (int name = 0; name < 520; ++name) integer_result(run_job(pool, text("%d", name), "", 0));
  expect_statistics("'interval':true", "\"script\":\"(other)\",\"name\":\"\",\"completed\":9,");
  tear_down();
}
