// The path for event loops: tags, batches, descriptors and streams.
#include "support.h"

static tp_pool* pool;
static tp_queue* queue;
static tp_script* script;

static void set_up(const char* script_members) {
  pool = create("'max_workers':1");
  queue = create_queue(pool);
  script = prepare(pool, script_members);
}

static void tear_down(void) { tp_script_free(script), tp_queue_free(queue), tp_destroy(pool); }

static bool is_readable(int fd, int timeout_ms) { return tp_descriptor_wait(fd, timeout_ms); }

TEST_POOLS(one_slot_keeps_order_over_many_laps_of_the_ring) {
  set_up("");
  for (int i = 0; i < 20000; ++i) assert_ok(enqueue(queue, script, UINT64_MAX - i, text("%d", i)));
  for (int i = 0; i < 20000; ++i)
    expect_event(queue, UINT64_MAX - i, TP_EVENT_RESULT, TP_OK, text("%d", i));
  assert_int_equal(tp_queue_drain(queue, 0), 0);
  tear_down();
}

TEST_POOLS(native_payloads_of_any_size_pass_unchanged) {
  set_up("");
  const int sizes[] = {0, 1, 24, 25, 48 << 10, (48 << 10) + 1, 5 << 20, 256 << 10, 9 << 20, 3};
  static char bytes[(9 << 20) + COUNT(sizes)];
  for (int i = 0; i < COUNT(bytes); ++i) bytes[i] = (char)(i % 251);
  for (int i = 0; i < COUNT(sizes); ++i)
    assert_ok(tp_queue_submit(queue, script, i, 200, bytes + i, sizes[i], NULL));
  for (int i = 0; i < COUNT(sizes); ++i) {
    const Event event = next_event(queue);
    assert_true((int)event.tag == i && event.format == 200 && (int)event.size == sizes[i]);
    assert_int_equal(memcmp(event.data, bytes + i, event.size), 0);
  }
  tear_down();
}

TEST_POOLS(a_higher_priority_overtakes) {
  set_up("");
  tp_script* urgent = prepare(pool, "'priority':1");
  tp_task* running = occupy(pool);
  assert_ok(enqueue(queue, script, 1, "1"));
  assert_ok(enqueue(queue, urgent, 2, "2"));
  assert_int_equal(statistic(pool, "queued"), 2);
  open_gate();
  expect_event(queue, 2, TP_EVENT_RESULT, TP_OK, "2");
  expect_event(queue, 1, TP_EVENT_RESULT, TP_OK, "1");
  tp_task_free(running), tp_script_free(urgent), tear_down();
}

TEST_POOLS(a_tag_names_one_pending_task) {
  set_up("'name':'gate'");
  assert_ok(enqueue(queue, script, 1, "1"));
  assert_ok(enqueue(queue, script, 2, "2"));
  assert_int_equal(enqueue(queue, script, 1, "3"), TP_INVALID);
  await_start();
  assert_true(tp_queue_started(queue, 1));
  assert_false(tp_queue_started(queue, 2));
  assert_false(tp_queue_cancel(queue, 1, TP_CANCEL_UNSTARTED));
  assert_false(tp_queue_cancel(queue, 3, TP_CANCEL_ANY));
  assert_true(tp_queue_cancel(queue, 2, TP_CANCEL_UNSTARTED));
  expect_event(queue, 2, TP_EVENT_RESULT, TP_CANCELLED, NULL);
  assert_true(tp_queue_cancel(queue, 1, TP_CANCEL_ANY));
  expect_event(queue, 1, TP_EVENT_RESULT, TP_CANCELLED, NULL);
  tp_error* error;
  assert_int_equal(tp_queue_status(queue, 0, &error), TP_CANCELLED);
  expect_error(error, TP_CANCELLED, "cancelled");
  tear_down();
}

TEST_POOLS(a_task_has_ended_when_its_cancel_returns) {
  set_up("");
  tp_task* running = occupy(pool);
  // A server answers before it sends the result, so give the gap many chances to show.
  for (int round = 0; round < 2000; ++round) {
    assert_ok(enqueue(queue, script, 1, "1"));
    assert_true(tp_queue_cancel(queue, 1, TP_CANCEL_UNSTARTED));
    assert_false(tp_queue_cancel(queue, 1, TP_CANCEL_ANY));
    expect_event(queue, 1, TP_EVENT_RESULT, TP_CANCELLED, NULL);
  }
  open_gate();
  tp_task_free(running), tear_down();
}

TEST_POOLS(each_descriptor_stays_readable_while_its_events_wait) {
  set_up("");
  tp_queue* queues[] = {queue, create_queue(pool)};
  int32_t fds[2];
  for (int i = 0; i < 2; ++i) assert_ok(tp_queue_descriptor(queues[i], &fds[i], NULL));
  for (int round = 0; round < 500; ++round) {
    const int i = round / 3 % 2;
    assert_ok(enqueue(queues[i], script, round, "1"));
    // The task behind it has ended, so this one's event waits.
    if (round % 2) expect_working(pool), assert_true(is_readable(fds[i], 0));
    do assert_true(is_readable(fds[i], -1));
    while (tp_queue_drain(queues[i], 0) == 0);
    assert_int_equal(tp_queue_drain(queues[1 - i], 0), 0);
  }
  for (int i = 0; i < 2; ++i) tp_descriptor_close(fds[i]);
  tp_queue_free(queues[1]);
  tear_down();
}

TEST_POOLS(a_spinning_consumer_is_woken_once_it_finds_nothing) {
  set_up("'name':'gate'");
  int32_t fd;
  assert_ok(tp_queue_descriptor(queue, &fd, NULL));
  for (int round = 0; round < 50; ++round) {
    assert_ok(enqueue(queue, script, round, "1"));
    assert_int_equal(tp_queue_drain(queue, TP_SPIN), 0);
    open_gate();
    do assert_true(is_readable(fd, -1) && tp_descriptor_clear(fd));
    while (tp_queue_drain(queue, TP_SPIN) == 0);
  }
  tp_descriptor_close(fd);
  tear_down();
}

TEST(a_packed_batch_has_the_documented_layout) {
  set_up("");
  assert_ok(tp_queue_submit(queue, script, 7, 9, "abc", 3, NULL));
  assert_ok(tp_queue_submit(queue, script, 8, 9, "defghijkl", 9, NULL));
  expect_working(pool);
  assert_int_equal(tp_queue_drain(queue, 0), 2);
  struct {
    uint64_t tag;
    uint32_t size;
    uint8_t type, status, format, zero;
    char payload[8];
  } packed[3] = {0};
  assert_int_equal(tp_queue_pack(queue, 1, packed, sizeof *packed), 0);
  assert_int_equal(packed[0].size, 9);
  assert_int_equal(tp_queue_pack(queue, 0, packed, sizeof packed), 2);
  assert_true(packed[0].tag == 7 && packed[0].size == 3 && packed[0].format == 9);
  assert_true(packed[1].tag == 8 && packed[1].type == TP_EVENT_RESULT && packed[1].status == TP_OK);
  assert_memory_equal(packed[1].payload, "defghijk", 8);
  tear_down();
}

TEST_POOLS(a_stream_pauses_until_its_items_are_consumed) {
  set_up("'name':'count','stream':true,'progress':true");
  assert_ok(enqueue(queue, script, 1, "40"));
  expect_event(queue, 1, TP_EVENT_PROGRESS, TP_OK, "\"begun\"");
  for (int item = 0; item < 40; ++item) {
    expect_event(queue, 1, TP_EVENT_ITEM, TP_OK, text("%d", item));
    if (item % 16 != 15) continue;
    assert_int_equal(tp_queue_drain(queue, 10), 0);
    tp_queue_ack(queue, 1, INT32_MAX);
  }
  expect_event(queue, 1, TP_EVENT_RESULT, TP_OK, "40");
  tear_down();
}

TEST_POOLS(freeing_a_queue_stops_its_paused_stream) {
  set_up("'name':'count','stream':true,'grace_ms':null");
  assert_ok(enqueue(queue, script, 1, "1000"));
  expect_event(queue, 1, TP_EVENT_ITEM, TP_OK, "0");
  tp_queue_free(queue);
  queue = NULL;
  expect_working(pool);
  assert_int_equal(statistic(pool, "TP_CANCELLED"), 1);
  tear_down();
}
