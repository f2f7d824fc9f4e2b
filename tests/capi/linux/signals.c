// Signals to workers, servers and hosts.
#include <poll.h>
#include <sys/socket.h>

#include "linux.h"

TEST_POOLS(a_worker_may_finish_its_task_after_sigterm) {
  tp_pool* pool = create("'max_workers':1,'drain_on_sigterm':true");
  tp_task* running = run_job(pool, "gate", "", 0);
  const pid_t worker = await_start();
  tp_task* queued = run_job(pool, "version", "", 0);
  kill(worker, SIGTERM);
  open_gate();
  expect_result(running, "1");
  expect_result(queued, "1");
  await_death(worker);
  while (statistic(pool, "sigterm") == 0) usleep(1000);
  tp_destroy(pool);

  pool = create("'max_workers':1");
  running = run_job(pool, "gate", "", 0);
  kill(await_start(), SIGTERM);
  expect_failure(running, TP_WORKER_DIED, "SIGTERM");
  tp_destroy(pool);
}

TEST_LANGUAGES(a_script_can_wait_for_its_own_children) {
  signal(SIGCHLD, SIG_IGN);
  tp_pool* pool = create("");
  expect_result(submit(pool, variant, "child", "\"hello\""), "\"hello\"");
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
