// A container may refuse the newer calls. Then the library does as it does on macOS.
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "linux.h"

// For this process, and all that it starts.
static void refuse(long call, int error) {
  struct sock_filter steps[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  assert_int_equal(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
  assert_int_equal(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, steps}), 0);
  assert_true(syscall(call, 0, 0, 0, 0) == -1 && errno == error);
}

static void work_without_newer_calls(int error) {
  const long calls[] = {SYS_pidfd_open, SYS_pidfd_send_signal, SYS_memfd_create, SYS_close_range};
  for (int i = 0; i < COUNT(calls); ++i) refuse(calls[i], error);
  tp_pool* pool = create("'max_workers':1");
  static char large[1 << 20];
  memset(large, 'a', sizeof large - 1);
  large[0] = large[sizeof large - 2] = '"';
  tp_share* share;
  assert_ok(tp_share_value(pool, TP_FORMAT_JSON, large, strlen(large), 0, &share, NULL));
  const char* scripts[] = {LANGUAGES};
  for (int i = 0; i < COUNT(scripts); ++i) {
    expect_result(submit(pool, scripts[i], "main", large), large);
    expect_result(submit(pool, scripts[i], "main", tp_share_json(share)), large);
    expect_failure(submit(pool, scripts[i], "exit", "3"), TP_WORKER_DIED, "code 3");
    tp_task* spins = submit_with(pool, scripts[i], "'name':'spin','timeout_ms':20", NULL);
    expect_failure(spins, TP_TIMEOUT, "20 ms");
  }
  expect_failure(submit(pool, PROBE, "die", "9"), TP_WORKER_DIED, "SIGKILL");
  expect_result(submit(pool, PROBE, "inheritable", "256"), "0");
  tp_share_free(share);
  tp_destroy(pool);
}

TEST_POOLS(a_sandbox_may_forbid_pidfds_and_memfds) { work_without_newer_calls(EPERM); }

TEST_POOLS(a_kernel_may_lack_pidfds_and_memfds) { work_without_newer_calls(ENOSYS); }
