// capi_tests [PATTERN]: runs each test whose name matches, in a process of its own.
#include "harness.h"

enum { MOST_TESTS = 512 };

static struct Case {
  char name[128];
  void (*body)(const char*);
  const char* variant;
} cases[MOST_TESTS];
static struct CMUnitTest tests[MOST_TESTS];
static size_t test_count;

const char* current_variant;

void run_here(size_t test) {
  create_gate();
  current_variant = cases[test].variant;
  cases[test].body(current_variant);
  stop_server();
  exit(0);
}

static void run_case(void** state) { run_apart((struct Case*)*state - cases); }

void add_tests(const char* name, void (*body)(const char*), const char* const* variants) {
  for (; *variants; ++variants, ++test_count) {
    if (test_count == MOST_TESTS) abort();
    struct Case* test = &cases[test_count];
    *test = (struct Case){.body = body, .variant = *variants};
    snprintf(test->name, sizeof test->name, "%s%s%s", name, **variants ? "/" : "", *variants);
    tests[test_count] = (struct CMUnitTest){test->name, run_case, NULL, NULL, test};
  }
}

int main(int argc, char** argv) {
  if (has_played_a_part(argc, argv)) return 0;
  if (argc > 1) cmocka_set_test_filter(argv[1]);
  return _cmocka_run_group_tests("capi", tests, test_count, NULL, NULL) != 0;
}
