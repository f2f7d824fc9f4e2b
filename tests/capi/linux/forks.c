// A host that forks. Children leave by _exit, as what they inherit cannot be freed.
#include "linux.h"

TEST(a_child_cannot_disturb_its_parents_pool) {
  tp_pool* pool = create("");
  tp_queue* queue = create_queue(pool);
  tp_script* script = prepare(pool, "");
  tp_task* task = occupy(pool);
  const pid_t child = fork();
  if (child == 0) {
    tp_task* other;
    tp_error* error;
    assert_int_equal(tp_submit(pool, script_path(PROBE), NULL, NULL, &other, NULL), TP_CLOSED);
    assert_int_equal(tp_queue_submit(queue, script, 1, 0, "\1", 1, &error), TP_CLOSED);
    assert_string_equal(tp_error_type(error), "forked");
    assert_int_equal(tp_wait(task, -1), TP_CLOSED);
    assert_false(tp_task_cancel(task));
    tp_task_free(task), tp_script_free(script), tp_queue_free(queue), tp_destroy(pool);
    _exit(0);
  }
  expect_exit(child, 0);
  open_gate();
  expect_result(task, "0");
  tp_script_free(script), tp_queue_free(queue), tp_destroy(pool);
}

TEST(a_child_gets_a_global_pool_of_its_own) {
  tp_pool* pool;
  assert_ok(tp_global_configure(pool_options("'max_workers':1"), NULL));
  assert_ok(tp_global(&pool, NULL));
  const long worker = integer_result(submit(pool, PROBE, "pid", NULL));
  const pid_t child = fork();
  if (child == 0) _exit(integer_result(submit(pool, PROBE, "pid", NULL)) == worker);
  expect_exit(child, 0);
  assert_int_equal(integer_result(submit(pool, PROBE, "pid", NULL)), worker);
}

TEST_EACH(a_child_joins_a_shared_pool_afresh, "shared") {
  tp_pool* pool = create("'max_workers':1");
  const long worker = integer_result(submit(pool, PROBE, "pid", NULL));
  const pid_t child = fork();
  if (child == 0) _exit(integer_result(submit(pool, PROBE, "pid", NULL)) != worker);
  expect_exit(child, 0);
  expect_working(pool);
  tp_destroy(pool);
}

// The heir holds copies of all the host's descriptors.
TEST_POOLS(a_killed_host_takes_its_running_task_along) {
  if (strcmp(variant, "shared") == 0) start_server("");
  int heir_lifeline[2];
  assert_int_equal(pipe(heir_lifeline), 0);
  const pid_t host = fork();
  if (host == 0) {
    char byte;
    close(heir_lifeline[1]);
    tp_pool* pool = create("");
    expect_working(pool);
    if (fork() == 0) _exit((int)read(heir_lifeline[0], &byte, 1));
    _exit(tp_wait(submit(pool, PROBE, "stubborn", "0"), -1));
  }
  const pid_t worker = await_start();
  kill(host, SIGKILL);
  await_death(worker);
  assert_int_equal(waitpid(host, NULL, 0), host);
  close(heir_lifeline[1]);
}
