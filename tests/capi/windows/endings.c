// How a worker's end is told, where there are no signals.
#include "support.h"

TEST_POOLS(a_fault_has_the_name_that_it_has_on_unix) {
  tp_pool* pool = create("");
  expect_failure(submit(pool, PROBE, "fault", "8"), TP_WORKER_DIED, "SIGSEGV");
  expect_working(pool);
  tp_destroy(pool);
}

TEST(a_status_without_such_a_name_is_shown_as_windows_shows_it) {
  tp_pool* pool = create("");
  expect_failure(submit(pool, PROBE, "end_with", "-1073741515"), TP_WORKER_DIED, "0xC0000135");
  expect_failure(submit(pool, PROBE, "end_with", "300"), TP_WORKER_DIED, "code 300");
  expect_failure(submit(pool, PROBE, "end_with", "-1"), TP_WORKER_DIED, "code 255");
  tp_destroy(pool);
}

TEST_EACH(what_windows_lacks_is_refused, "'drain_on_sigterm':true", "'start_method':'forkserver'") {
  tp_pool* pool;
  tp_error* error;
  tp_create(object(variant), &pool, &error);
  expect_error(error, TP_INVALID, "this system");
}
