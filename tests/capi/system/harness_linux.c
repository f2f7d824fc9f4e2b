#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <sys/prctl.h>

#include "harness.h"
#include "linux.h"

static int server_lifeline;

// A fork needs no arguments.
bool has_played_a_part(int argc, char** argv) {
  (void)argc;
  (void)argv;
  return false;
}

static int remove_entry(const char* path, const struct stat* info, int type, struct FTW* walk) {
  (void)info;
  (void)type;
  (void)walk;
  return remove(path);
}

void run_apart(size_t test) {
  char directory[] = "/tmp/polypool-capi-XXXXXX";
  assert_non_null(mkdtemp(directory));
  fflush(NULL);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  const pid_t child = fork();
  if (child == 0) {
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    setenv("XDG_RUNTIME_DIR", directory, 1);
    unsetenv("POLYPOOL_SHARED");
    alarm(DEADLINE_SECONDS);
    assert_int_equal(chdir(directory), 0);
    run_here(test);
  }
  int status;
  waitpid(child, &status, 0);
  // Orphans become this process's children. One that stays sets off the alarm.
  alarm(DEADLINE_SECONDS);
  while (wait(NULL) > 0) continue;
  alarm(0);
  nftw(directory, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
  if (WIFSIGNALED(status)) fail_msg("%s", strsignal(WTERMSIG(status)));
  assert_int_equal(status, 0);
}

pid_t spawn_server(const char* options) {
  int lifeline[2];
  assert_int_equal(pipe2(lifeline, O_CLOEXEC), 0);
  const pid_t server = fork();
  if (server == 0) {
    close(lifeline[1]);
    exit(tp_serve(options, -1, lifeline[0], NULL));
  }
  close(lifeline[0]);
  server_lifeline = lifeline[1];
  return server;
}

void end_server(pid_t server) {
  close(server_lifeline);
  expect_exit(server, 0);
}

void expect_exit(pid_t child, int code) {
  int status;
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_int_equal(status, code << 8);
}

int count_entries(const char* directory) {
  DIR* listing = opendir(directory);
  int count = 0;
  while (listing && readdir(listing)) ++count;
  assert_true(listing && closedir(listing) == 0);
  return count;
}
