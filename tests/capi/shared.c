// A shared pool's server: how it starts, stops and dies.
#include "support.h"

TEST(a_client_starts_the_server_and_a_second_shares_its_worker) {
  tp_pool* first = create("'shared':'test','max_workers':1");
  tp_pool* second = create("'shared':'test','max_workers':2");
  const long workers[] = {integer_result(submit(first, PROBE, "pid", NULL)),
                          integer_result(submit(second, PROBE, "pid", NULL))};
  const tp_status second_server = tp_serve(object("'shared':'test'"), 0, -1, NULL);
  assert_ok(tp_shared_stop("test", NULL));
  assert_int_equal(workers[0], workers[1]);
  assert_int_equal(second_server, TP_OVERLOADED);
  assert_null(tp_warning(first));
  assert_contains(tp_warning(second), "other settings");
  tp_destroy(first), tp_destroy(second);
}

TEST(asking_about_a_pool_starts_no_server) {
  char* json;
  assert_int_equal(tp_shared_stats("test", &json, NULL), TP_DISCONNECTED);
  assert_int_equal(tp_shared_stop("test", NULL), TP_DISCONNECTED);
}

TEST(a_server_without_clients_returns) {
  assert_ok(tp_serve(object("'shared':'test'"), 1, -1, NULL));
}

TEST_EACH(a_stop_cancels_the_tasks, "shared") {
  tp_pool* pool = create("");
  tp_task* task = occupy(pool);
  assert_ok(tp_shared_stop("test", NULL));
  expect_failure(task, TP_CANCELLED, "closed");
  tp_destroy(pool);
}

TEST_EACH(a_client_outlives_its_server, "shared") {
  const pid_t server = start_server("");
  tp_pool* pool = create("");
  tp_task* task = submit(pool, PROBE, "stubborn", "0");
  const pid_t worker = await_start();
  kill_process(server);
  forget_server();
  expect_failure(task, TP_DISCONNECTED, "gone away");
  await_death(worker);
  expect_working(pool);
  assert_ok(tp_shared_stop("test", NULL));
  tp_destroy(pool);
}
