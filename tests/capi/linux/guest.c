// The library is a good guest, whatever its host has done to the process.
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <spawn.h>
#include <stdatomic.h>
#include <sys/time.h>

#include "linux.h"

static atomic_int signals_seen;

static void count_signal(int number) { (void)number, ++signals_seen; }

static void reap_all(int number) {
  const int saved = errno;
  while (waitpid(-1, NULL, WNOHANG) > 0) continue;
  errno = saved, (void)number;
}

static pid_t spawn(char* const* argv) {
  pid_t child;
  assert_int_equal(posix_spawnp(&child, argv[0], NULL, NULL, argv, environ), 0);
  return child;
}

static void survive_deaths(tp_pool* pool) {
  for (int round = 0; round < 20; ++round) {
    expect_failure(submit(pool, PROBE, "die", "9"), TP_WORKER_DIED, "probe worker");
    expect_working(pool);
  }
}

TEST(the_hosts_handlers_and_children_stay_its_own) {
  signal(SIGCHLD, count_signal);
  struct sigaction before[32] = {0}, after;
  for (int number = 1; number < 32; ++number) sigaction(number, NULL, &before[number]);
  const pid_t child = spawn((char*[]){"false", NULL});
  tp_pool* pool = create("");
  survive_deaths(pool);
  tp_destroy(pool);
  expect_exit(child, 1);
  assert_true(signals_seen > 0);
  for (int number = 1; number < 32; ++number) {
    sigaction(number, NULL, &after);
    assert_ptr_equal(after.sa_handler, before[number].sa_handler);
  }
}

TEST_EACH(a_host_may_take_the_workers_exit_statuses, "ignoring", "reaping") {
  signal(SIGCHLD, strcmp(variant, "ignoring") == 0 ? SIG_IGN : reap_all);
  tp_pool* pool = create("");
  survive_deaths(pool);
  tp_destroy(pool);
}

TEST_POOLS(waking_a_dead_worker_raises_no_sigpipe) {
  signal(SIGPIPE, SIG_DFL);
  tp_pool* pool = create("'max_workers':1");
  for (int round = 0; round < 50; ++round) {
    const pid_t worker = (pid_t)integer_result(submit(pool, PROBE, "pid", NULL));
    kill(worker, SIGKILL);
    await_death(worker);
  }
  tp_destroy(pool);
}

TEST_POOLS(signals_cut_no_wait_short) {
  tp_pool* pool = create("");
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = count_signal}, NULL);
  timer_t timer;
  timer_create(CLOCK_MONOTONIC,
               &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR1}, &timer);
  timer_settime(timer, 0, &(struct itimerspec){{0, 500000}, {0, 500000}}, NULL);
  survive_deaths(pool);
  tp_destroy(pool);
  timer_delete(timer);
  assert_true(signals_seen > 0);
}

TEST_POOLS(the_pools_thread_takes_no_signal) {
  tp_pool* pool = create("");
  expect_working(pool);
  sigset_t wanted;
  sigemptyset(&wanted), sigaddset(&wanted, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &wanted, NULL);
  kill(getpid(), SIGTERM);
  assert_int_equal(sigwaitinfo(&wanted, NULL), SIGTERM);
  tp_destroy(pool);
}

TEST(nothing_is_inherited_in_either_direction) {
  signal(SIGINT, SIG_IGN);
  for (int fd = 3; fd < 256; ++fd) fcntl(fd, F_SETFD, FD_CLOEXEC);
  const int hosts_own = open("/dev/null", O_RDONLY);
  tp_pool* pool = create("");
  expect_result(submit(pool, PROBE, "inheritable", "256"), "0");
  expect_result(submit(pool, PROBE, "blocked_or_ignored", text("%d", SIGINT)), "0");
  for (int fd = 3; fd < 256; ++fd) assert_true(fd == hosts_own || fcntl(fd, F_GETFD) != 0);
  tp_destroy(pool);
}

TEST_LANGUAGES(a_host_may_have_closed_its_standard_streams) {
  for (int fd = 0; fd < 3; ++fd) close(fd);
  tp_pool* pool = create("");
  expect_result(submit(pool, variant, "shout", "\"hello\""), "\"hello\"");
  for (int fd = 0; fd < 3; ++fd) assert_true(write(fd, "!", 1) == -1 && errno == EBADF);
  tp_destroy(pool);
}

// A new descriptor takes the lowest free number, and each pool's thread makes some for each worker.
TEST(no_worker_mistakes_a_passing_descriptor_for_a_closed_stdout) {
  close(STDOUT_FILENO);
  tp_pool* pools[4];
  for (int i = 0; i < COUNT(pools); ++i)
    pools[i] = create("'max_workers':4,'max_tasks_per_worker':1");
  tp_task* tasks[400];
  for (int i = 0; i < COUNT(tasks); ++i)
    tasks[i] = submit(pools[i % COUNT(pools)], PROBE, "output_is_null", "1");
  for (int i = 0; i < COUNT(tasks); ++i) expect_result(tasks[i], "1");
  for (int i = 0; i < COUNT(pools); ++i) tp_destroy(pools[i]);
}

static void* create_and_use(void* worker) {
  tp_pool* pool = create("'max_workers':1");
  *(long*)worker = integer_result(submit(pool, PROBE, "pid", NULL));
  return pool;
}

TEST(a_pool_outlives_the_thread_that_made_it) {
  pthread_t thread;
  long worker;
  void* pool;
  pthread_create(&thread, NULL, create_and_use, &worker);
  pthread_join(thread, &pool);
  assert_int_equal(integer_result(submit(pool, PROBE, "pid", NULL)), worker);
  tp_destroy(pool);
}

TEST(a_host_may_dlclose_with_a_task_in_flight) {
  expect_exit(spawn((char*[]){UNLOADING_HOST, (char*)tp_library_first(), NULL}), 0);
}
