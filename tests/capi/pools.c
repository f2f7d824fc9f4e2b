// A pool's life: warming up, closing, the global pool, and handles that outlive it.
#include <pthread.h>

#include "support.h"

TEST_POOLS(pre_create_starts_the_core_workers) {
  tp_pool* pool = create("'core_workers':3,'pre_create':['probe']");
  tp_queue* queue = create_queue(pool);
  assert_ok(tp_queue_watch(queue, TP_WATCH_READY, 5, NULL));
  assert_ok(tp_ready(pool, -1, NULL));
  assert_int_equal(statistic(pool, "probe"), 3);
  expect_event(queue, 5, TP_EVENT_RESULT, TP_OK, NULL);
  tp_queue_free(queue), tp_destroy(pool);
}

TEST_POOLS(a_close_drains_and_refuses) {
  tp_pool* pool = create("'max_workers':1");
  tp_task *running = occupy(pool), *queued = submit(pool, PROBE, "echo", "1"), *late;
  assert_ok(tp_close(pool, -1, NULL));
  assert_int_equal(tp_submit(pool, script_path(PROBE), NULL, NULL, &late, NULL), TP_CLOSED);
  assert_int_equal(tp_join(pool, 5), TP_PENDING);
  open_gate();
  assert_ok(tp_join(pool, -1));
  expect_result(running, "0");
  expect_result(queued, "1");
  tp_destroy(pool);
}

TEST_POOLS(a_later_close_shortens_the_drain) {
  tp_pool* pool = create("'grace_ms':null");
  tp_task* task = submit(pool, PROBE, "gate", "0");
  await_start();
  assert_ok(tp_close(pool, -1, NULL));
  assert_ok(tp_close(pool, 5, NULL));
  expect_failure(task, TP_CANCELLED, "closed");
  assert_ok(tp_join(pool, -1));
  tp_destroy(pool);
}

TEST(a_destroy_ends_a_worker_that_is_stopped_and_has_no_grace) {
  tp_pool* pool = create("'grace_ms':null");
  tp_task* task = submit(pool, PROBE, "stubborn", "0");
  const pid_t worker = await_start();
  freeze(worker);
  tp_destroy(pool);
  assert_true(is_gone(worker));
  expect_failure(task, TP_CANCELLED, "closed");
}

TEST_POOLS(tasks_queues_and_scripts_outlive_their_pool) {
  tp_pool* pool = create("'max_workers':1");
  tp_queue* queue = create_queue(pool);
  tp_script* script = prepare(pool, "");
  tp_task *done = submit(pool, PROBE, "echo", "1"), *running = occupy(pool);
  assert_ok(tp_wait(done, -1));
  assert_ok(enqueue(queue, script, 1, "1"));
  tp_destroy(pool);
  expect_result(done, "1");
  expect_failure(running, TP_CANCELLED, "closed");
  expect_event(queue, 1, TP_EVENT_RESULT, TP_CANCELLED, NULL);
  assert_int_equal(enqueue(queue, script, 2, "1"), TP_CLOSED);
  assert_ok(tp_queue_watch(queue, TP_WATCH_CLOSED, 3, NULL));
  expect_event(queue, 3, TP_EVENT_RESULT, TP_OK, NULL);
  tp_queue_free(queue), tp_script_free(script);
}

static pthread_barrier_t about_to_wait;

static void* wait_for_cancel(void* task) {
  pthread_barrier_wait(&about_to_wait);
  assert_int_equal(tp_wait(task, -1), TP_CANCELLED);
  assert_contains(tp_error_message(tp_task_error(task)), "closed");
  return NULL;
}

TEST_POOLS(a_destroy_wakes_every_waiting_thread) {
  pthread_t threads[6];
  pthread_barrier_init(&about_to_wait, NULL, COUNT(threads) + 1);
  for (int round = 0; round < 20; ++round) {
    tp_pool* pool = create("'max_workers':1");
    tp_task* tasks[] = {occupy(pool), submit(pool, PROBE, "echo", NULL)};
    for (int i = 0; i < COUNT(threads); ++i)
      pthread_create(&threads[i], NULL, wait_for_cancel, tasks[i % 2]);
    pthread_barrier_wait(&about_to_wait);
    // In some rounds the threads spin, and in others they have fallen asleep.
    assert_int_equal(tp_join(pool, round % 3), TP_PENDING);
    tp_destroy(pool);
    for (int i = 0; i < COUNT(threads); ++i) pthread_join(threads[i], NULL);
    tp_task_free(tasks[0]), tp_task_free(tasks[1]);
  }
}

TEST(the_global_pool_is_one_and_lasts) {
  tp_pool *pool, *again;
  assert_int_equal(tp_global_configure(object("'size':1"), NULL), TP_INVALID);
  assert_ok(tp_global_configure(pool_options("'max_workers':3"), NULL));
  assert_ok(tp_global(&pool, NULL));
  assert_ok(tp_global(&again, NULL));
  assert_ptr_equal(pool, again);
  assert_int_equal(tp_global_configure(NULL, NULL), TP_INVALID);
  assert_int_equal(tp_close(pool, 0, NULL), TP_INVALID);
  tp_destroy(pool);
  expect_working(pool);
  assert_int_equal(statistic(pool, "slots"), 3);
}

TEST(a_registered_host_names_the_interpreter) {
  assert_ok(tp_register_host("lua", QUITTER));
  tp_pool* pool = create("'pre_create':true");
  tp_error* error;
  tp_ready(pool, -1, &error);
  expect_error(error, TP_LOAD_FAILED, "quitter");
  tp_destroy(pool);
}
