// A shared pool's server: how it starts, stops and dies.
#include <poll.h>
#include <sys/socket.h>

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
  kill(server, SIGKILL);
  forget_server();
  expect_failure(task, TP_DISCONNECTED, "gone away");
  await_death(worker);
  expect_working(pool);
  assert_ok(tp_shared_stop("test", NULL));
  tp_destroy(pool);
}

static int socket_to(pid_t peer) {
  for (int fd = 3;; ++fd) {
    struct ucred other = {0};
    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &other, &(socklen_t){sizeof other});
    if (other.pid == peer) return fd;
  }
}

// A socket whose peer dies with bytes unread reports an error, on which libuv stops watching it.
TEST_EACH(a_client_notices_a_server_that_dies_with_rings_unread_both_ways, "shared") {
  const pid_t server = start_server("'max_workers':1");
  tp_pool* pool = create("");
  tp_task *first = occupy(pool), *second = submit(pool, PROBE, "gate", "0");
  assert_ok(tp_ready(pool, -1, NULL));
  // The second descriptor is served through the socket.
  tp_queue* queues[] = {create_queue(pool), create_queue(pool)};
  int32_t fd;
  for (int i = 0; i < 2; ++i) assert_ok(tp_queue_descriptor(queues[i], &fd, NULL));
  const pid_t killer = fork();
  if (killer == 0) {
    struct pollfd line = {socket_to(server), POLLIN, 0};
    freeze(getppid());
    open_gate();
    poll(&line, 1, -1);
    freeze(server);
    send(line.fd, "!", 1, 0);
    kill(server, SIGKILL);
    await_death(server);
    _exit(kill(getppid(), SIGCONT));
  }
  expect_exit(killer, 0);
  forget_server();
  expect_failure(second, TP_DISCONNECTED, "gone away");
  expect_result(first, "0");
  tp_queue_free(queues[0]), tp_queue_free(queues[1]), tp_destroy(pool);
}
