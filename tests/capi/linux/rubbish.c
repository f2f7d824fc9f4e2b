// A worker or a client that sends rubbish is dropped, alone.
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "linux.h"

TEST_POOLS(a_worker_that_scribbles_on_its_memory_is_dropped) {
  tp_pool* pool = create("'max_workers':2");
  tp_task* bystander = occupy(pool);
  // Zeros over a greeting that nobody has read yet leave a worker that is merely slow to start.
  expect_working(pool);
  for (int pattern = 250; pattern < 262; ++pattern) {
    tp_task* task = submit(pool, PROBE, "scribble", text("%d", pattern == 250 ? 0 : pattern));
    expect_failure(task, TP_WORKER_DIED, "corrupting its channel");
    expect_working(pool);
  }
  open_gate();
  expect_result(bystander, "0");
  tp_destroy(pool);
}

TEST_POOLS(a_worker_may_scribble_before_it_is_ready) {
  tp_pool* pool =
      create("'runtimes':{'vandal':{'command':'" PROBE_RUNNER "','arguments':['255']}}");
  expect_failure(submit_with(pool, PROBE, "'language':'vandal'", NULL), TP_WORKER_DIED,
                 "corrupting");
  tp_destroy(pool);
}

TEST_POOLS(a_malformed_error_record_still_gives_an_error) {
  tp_pool* pool = create("");
  expect_failure(submit(pool, PROBE, "fail", "[]"), TP_SCRIPT_ERROR, "malformed");
  expect_failure(submit(pool, PROBE, "fail", "{\"message\":1}"), TP_SCRIPT_ERROR, "malformed");
  expect_failure(submit(pool, PROBE, "confess", "7"), TP_WORKER_DIED, "code 3");
  expect_failure(submit(pool, PROBE, "confess", "{\"message\":\"oh\"}"), TP_WORKER_DIED,
                 "after oh");
  expect_failure(submit(pool, PROBE, "confess", "{\"message\":1}"), TP_WORKER_DIED, "code 3");
  tp_queue* queue = create_queue(pool);
  tp_script* script = prepare(pool, "'name':'fail'");
  tp_error* error;
  assert_ok(tp_queue_submit(queue, script, 1, 0, "\x81\xa7message\xa2!\xff", 12, NULL));
  expect_event(queue, 1, TP_EVENT_RESULT, TP_SCRIPT_ERROR, NULL);
  tp_queue_status(queue, 0, &error);
  expect_error(error, TP_SCRIPT_ERROR, "!\uFFFD");
  tp_script_free(script), tp_queue_free(queue);
  tp_destroy(pool);
}

enum { MAGIC = 0x6c6f6f70, VERSION = 2, MEMORY_SIZE = 4 << 20 };

// Memory for a channel: its version, and then only `byte`.
static int memory(size_t size, bool sealed, int byte) {
  static char content[MEMORY_SIZE];
  memset(content, byte, size);
  memcpy(content, &(uint32_t){VERSION}, sizeof(uint32_t));
  const int fd = memfd_create("rubbish", MFD_ALLOW_SEALING);
  assert_int_equal(write(fd, content, size), size);
  if (sealed) assert_int_equal(fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK), 0);
  return fd;
}

// Greets the server with `copies` of a descriptor, and waits for it to hang up.
static void expect_hang_up(uint32_t magic, uint32_t version, size_t size, int fd, int copies) {
  const struct sockaddr_un address = {AF_UNIX, "polypool/test.sock"};
  struct pollfd line = {socket(AF_UNIX, SOCK_STREAM, 0), POLLRDHUP, 0};
  assert_int_equal(connect(line.fd, (const struct sockaddr*)&address, sizeof address), 0);
  uint32_t greeting[] = {magic, version};
  struct {
    _Alignas(struct cmsghdr) char header[sizeof(struct cmsghdr)];
    int fds[4];
  } rights = {"", {fd, fd, fd, fd}};
  const struct cmsghdr header = {
      .cmsg_len = CMSG_LEN(copies * sizeof fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  memcpy(rights.header, &header, sizeof header);
  const struct msghdr message = {.msg_iov = &(struct iovec){greeting, size},
                                 .msg_iovlen = 1,
                                 .msg_control = &rights,
                                 .msg_controllen = header.cmsg_len};
  assert_int_equal(sendmsg(line.fd, &message, 0), size);
  assert_int_equal(poll(&line, 1, -1), 1);
  close(line.fd), close(fd);
}

TEST_EACH(a_server_drops_a_client_that_breaks_the_protocol, "shared") {
  const pid_t server = start_server("");
  tp_pool* pool = create("");
  tp_task* bystander = occupy(pool);
  const int descriptors = count_entries(text("/proc/%d/fd", server));
  expect_hang_up(0xdeadbeef, VERSION, 8, memory(MEMORY_SIZE, true, 0), 3);
  expect_hang_up(MAGIC, VERSION + 1, 8, memory(MEMORY_SIZE, true, 0), 3);
  expect_hang_up(MAGIC, VERSION, 3, memory(MEMORY_SIZE, true, 0), 3);
  expect_hang_up(MAGIC, VERSION, 8, memory(MEMORY_SIZE, true, 0), 0);
  expect_hang_up(MAGIC, VERSION, 8, memory(MEMORY_SIZE, true, 0), 1);
  expect_hang_up(MAGIC, VERSION, 8, memory(MEMORY_SIZE, true, 0), 2);
  expect_hang_up(MAGIC, VERSION, 8, memory(MEMORY_SIZE, false, 0), 3);
  expect_hang_up(MAGIC, VERSION, 8, memory(4096, true, 0), 3);
  expect_hang_up(MAGIC, VERSION, 8, open("/dev/null", O_RDWR), 3);
  expect_hang_up(MAGIC, VERSION, 8, memory(MEMORY_SIZE, true, 0xff), 4);
  open_gate();
  expect_result(bystander, "0");
  // Without pidfds, a thread closes some of them.
  while (count_entries(text("/proc/%d/fd", server)) > descriptors) usleep(1000);
  tp_destroy(pool);
}
