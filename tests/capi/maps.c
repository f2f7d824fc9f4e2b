// A map sends batches, and each item is still a task of its own.
#include "support.h"

enum { ITEMS = 20000, CRASH = -1, HANG = -2, GATE = -3, TAG = 7 };

static tp_pool* pool;
static tp_queue* queue;
static tp_map* map;
static tp_status statuses[ITEMS];
static int64_t outcomes;
static bool has_ended;
static tp_status end_status;

static void set_up(const char* pool_members, const char* script_members, int32_t flags) {
  tp_script* script;
  pool = create(pool_members);
  queue = create_queue(pool);
  const char* options = object(text("'name':'item'%s", script_members));
  assert_ok(tp_script_find(pool, script_path(PROBE), options, NULL, &script, NULL));
  assert_ok(tp_map_create(queue, script, TAG, NULL, flags, 0, 0, &map, NULL));
}

static void tear_down(void) {
  tp_map_free(map, TP_CANCEL_ANY);
  tp_queue_free(queue);
  tp_destroy(pool);
}

static tp_status add(long number) {
  const char* json = text("%ld", number);
  return tp_map_add(map, NULL, TP_FORMAT_JSON, json, strlen(json), NULL);
}

// Each item is its position, except that `odd` stands at every multiple of `every` but 0.
static void add_all(long odd, long every) {
  for (long position = 0; position < ITEMS; ++position)
    assert_ok(add(position > 0 && position % every == 0 ? odd : position));
  tp_map_end(map);
}

static void note(uint64_t position, tp_status status, const void* data, uint64_t size) {
  assert_int_equal(position, outcomes++);
  statuses[position % ITEMS] = status;
  char* json;
  if (status != TP_OK) return;
  assert_ok(tp_value_json(data, size, NULL, &json, NULL));
  const long number = strtol(json, NULL, 10);
  assert_true(number == (long)position || number == GATE);
  tp_text_free(json);
}

// Takes one batch of events, which must come in order. Returns the outcomes among them.
static int64_t take(int64_t timeout_ms) {
  const int64_t before = outcomes;
  for (int32_t index = 0, events = tp_queue_drain(queue, timeout_ms); index < events; ++index) {
    Event event;
    uint64_t position;
    int32_t count;
    tp_queue_event(queue, index, &event.tag, &event.type, &event.status, NULL, &event.data,
                   &event.size);
    tp_queue_items(queue, index, &position, &count);
    assert_false(has_ended);
    has_ended = event.type == TP_EVENT_RESULT;
    end_status = event.status;
    const char* list = event.data;
    for (int32_t item = 0; item < count; ++item) {
      uint32_t size = event.size;
      if (event.type == TP_EVENT_RESULTS) memcpy(&size, list, sizeof size);
      note(position + item, event.status, event.type == TP_EVENT_RESULTS ? list + 5 : list, size);
      if (event.type == TP_EVENT_RESULTS) list += 5 + size;
    }
  }
  return outcomes - before;
}

static void take_all(void) {
  while (!has_ended) take(-1);
}

static int count_of(tp_status status) {
  int count = 0;
  for (int position = 0; position < outcomes; ++position) count += statuses[position] == status;
  return count;
}

// How often the odd item ran. No other may have run twice.
static int runs_of(long odd) {
  static char has_run[ITEMS];
  memset(has_run, 0, sizeof has_run);
  FILE* file = fopen("ran", "rb");
  int runs = 0;
  for (long number; file && fread(&number, sizeof number, 1, file) == 1;) {
    runs += number == odd;
    if (number >= 0) assert_int_equal(has_run[number]++, 0);
  }
  assert_true(file && fclose(file) == 0);
  return runs;
}

TEST_POOLS(a_crash_in_a_batch_costs_only_its_item_after_its_retries) {
  set_up("'max_workers':2", ",'retries':2", TP_MAP_SETTLE);
  add_all(CRASH, 3001);
  take_all();
  for (int position = 1; position < ITEMS; ++position)
    assert_int_equal(statuses[position], position % 3001 ? TP_OK : TP_WORKER_DIED);
  assert_int_equal(runs_of(CRASH), 6 * 3);
  assert_int_equal(statistic(pool, "completed"), ITEMS - 6);
  tear_down();
}

TEST_POOLS(a_timeout_in_a_batch_costs_only_its_item) {
  set_up("'max_workers':2", ",'timeout_ms':500,'grace_ms':0", TP_MAP_SETTLE);
  add_all(HANG, 9001);
  take_all();
  for (int position = 1; position < ITEMS; ++position)
    assert_int_equal(statuses[position], position % 9001 ? TP_OK : TP_TIMEOUT);
  assert_int_equal(runs_of(HANG), 2);
  tear_down();
}

TEST_POOLS(a_slow_item_strands_none_of_its_batch) {
  set_up("'max_workers':2", "", 0);
  add_all(GATE, 15001);
  await_start();
  while (statistic(pool, "completed") < ITEMS - 1) take(1);
  while (outcomes < 15001) take(-1);
  open_gate();
  take_all();
  assert_int_equal(count_of(TP_OK), ITEMS);
  assert_int_equal(runs_of(GATE), 1);
  tear_down();
}

TEST_POOLS(a_higher_priority_waits_for_one_item) {
  set_up("'max_workers':1", "", 0);
  add_all(GATE, 15001);
  await_start();
  tp_task* urgent = submit_with(pool, PROBE, "'name':'gate','priority':1", "1");
  while (statistic(pool, "queued") != ITEMS - 15002 + 1) continue;
  open_gate();
  await_start();
  assert_int_equal(statistic(pool, "completed"), 15002);
  open_gate();
  expect_result(urgent, "1");
  take_all();
  tear_down();
}

TEST_POOLS(without_settling_a_failure_is_the_last_outcome) {
  set_up("'max_workers':2", "", 0);
  add_all(CRASH, 5001);
  take_all();
  assert_int_equal(outcomes, 5002);
  assert_int_equal(statuses[5001], TP_WORKER_DIED);
  assert_int_equal(tp_map_room(map, 0), -1);
  tear_down();
}

TEST_POOLS(cancelling_what_has_not_started_spares_the_running_item) {
  set_up("'max_workers':1", "", TP_MAP_SETTLE);
  add_all(GATE, 15001);
  await_start();
  tp_queue_cancel(queue, TAG, TP_CANCEL_UNSTARTED);
  while (statistic(pool, "queued") > 0) continue;
  open_gate();
  take_all();
  assert_int_equal(count_of(TP_OK), 15002);
  assert_int_equal(count_of(TP_CANCELLED), ITEMS - 15002);
  tear_down();
}

TEST_POOLS(closing_at_once_gives_each_item_an_outcome) {
  set_up("'max_workers':1", "", TP_MAP_SETTLE);
  add_all(GATE, 15001);
  await_start();
  assert_ok(tp_close(pool, 0, NULL));
  take_all();
  assert_int_equal(count_of(TP_OK) + count_of(TP_CANCELLED), ITEMS);
  assert_int_equal(statuses[15001], TP_CANCELLED);
  tear_down();
}

TEST_POOLS(a_closed_pool_ends_a_map_after_the_items_that_it_took) {
  set_up("", "", TP_MAP_SETTLE);
  for (long position = 0; position < 5; ++position) assert_ok(add(position));
  assert_ok(tp_close(pool, -1, NULL));
  assert_int_equal(add(5), TP_CLOSED);
  take_all();
  assert_int_equal(count_of(TP_OK), 5);
  assert_int_equal(end_status, TP_CLOSED);
  tear_down();
}

TEST_POOLS(an_item_does_not_wait_for_its_batch_to_fill) {
  set_up("'max_workers':2", "", 0);
  assert_ok(add(GATE));
  assert_ok(add(GATE));
  await_start();
  await_start();
  tear_down();
}

TEST_POOLS(an_ordered_map_reads_on_behind_a_slow_item_and_not_behind_a_slow_reader) {
  set_up("'max_workers':2", "", 0);
  long added = 1;
  assert_ok(add(GATE));
  while (added < ITEMS / 2) {
    for (int64_t room = tp_map_room(map, 0); room > 0; --room) assert_ok(add(added++));
    if (added < ITEMS / 2) assert_int_equal(take(-1), 0);
  }
  open_gate();
  while (outcomes < added) take(-1);
  assert_int_equal(tp_map_room(map, 0), 0);
  assert_true(tp_map_room(map, added) > 0);
  tear_down();
}

TEST_POOLS(a_refused_item_keeps_its_place) {
  set_up("'max_workers':1,'max_work':2,'discard_policy':'abort'", "", TP_MAP_SETTLE);
  assert_ok(add(GATE));
  assert_ok(tp_map_add(map, NULL, TP_FORMAT_JSON, "{", 1, NULL));
  assert_ok(add(2));
  assert_ok(add(3));
  tp_map_end(map);
  open_gate();
  take_all();
  const tp_status wanted[] = {TP_OK, TP_BAD_VALUE, TP_OK, TP_OVERLOADED};
  assert_memory_equal(statuses, wanted, sizeof wanted);
  tear_down();
}

TEST_POOLS(a_queue_may_go_before_its_map) {
  set_up("'max_workers':1", "", 0);
  add_all(GATE, 15001);
  await_start();
  tp_queue_free(queue);
  queue = NULL;
  assert_int_equal(tp_map_room(map, 0), -1);
  expect_working(pool);
  tear_down();
}
