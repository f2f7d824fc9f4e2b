// capi_tests [PATTERN]: runs each test whose name matches, in a process of its own.
#include <fcntl.h>
#include <ftw.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "support.h"

enum { DEADLINE_SECONDS = 30, MOST_TESTS = 512 };

static struct Case {
  char name[128];
  void (*body)(const char*);
  const char* variant;
} cases[MOST_TESTS];
static struct CMUnitTest tests[MOST_TESTS];
static size_t test_count;

const char* current_variant;
int started_fifo, gate_fifo;
void stop_server(void);

static int open_fifo(const char* name) {
  assert_int_equal(mkfifo(name, 0600), 0);
  return open(name, O_RDWR | O_CLOEXEC);
}

static void run_here(const struct Case* test, const char* directory) {
  setenv("CMOCKA_TEST_ABORT", "1", 1);
  setenv("XDG_RUNTIME_DIR", directory, 1);
  unsetenv("POLYPOOL_SHARED");
  alarm(DEADLINE_SECONDS);
  assert_int_equal(chdir(directory), 0);
  started_fifo = open_fifo("started");
  gate_fifo = open_fifo("gate");
  test->body(current_variant = test->variant);
  stop_server();
  exit(0);
}

static int remove_entry(const char* path, const struct stat* info, int type, struct FTW* walk) {
  return (void)info, (void)type, (void)walk, remove(path);
}

static void run_apart(void** state) {
  char directory[] = "/tmp/polypool-capi-XXXXXX";
  assert_non_null(mkdtemp(directory));
  fflush(NULL);
  const pid_t child = fork();
  if (child == 0) run_here(*state, directory);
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

void add_tests(const char* name, void (*body)(const char*), const char* const* variants) {
  for (; *variants; ++variants, ++test_count) {
    if (test_count == MOST_TESTS) abort();
    struct Case* test = &cases[test_count];
    *test = (struct Case){.body = body, .variant = *variants};
    snprintf(test->name, sizeof test->name, "%s%s%s", name, **variants ? "/" : "", *variants);
    tests[test_count] = (struct CMUnitTest){test->name, run_apart, NULL, NULL, test};
  }
}

int main(int argc, char** argv) {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  if (argc > 1) cmocka_set_test_filter(argv[1]);
  return _cmocka_run_group_tests("capi", tests, test_count, NULL, NULL) != 0;
}
