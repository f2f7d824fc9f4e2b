// Tasks in a shared library, for test_native.py.
#include <polypool_native.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <stdexcept>
#include <string>

namespace {

std::string set_up_with;

void return_number(tp_call* call, double number) {
  call->return_json(call, std::to_string(number).c_str());
}

}  // namespace

extern "C" {

int not_a_function = 7;

void polypool_setup(tp_call* call) {
  set_up_with = call->json;
  if (set_up_with == R"("refuse")") call->fail(call, "setup refused");
}

void polypool_teardown(tp_call* /*call*/) {
  if (set_up_with == R"("farewell")") puts("farewell");
}

void polypool_main(tp_call* call) { call->return_json(call, call->json); }
void setup_data(tp_call* call) { call->return_json(call, set_up_with.c_str()); }
void nothing(tp_call* /*call*/) {}
void pid(tp_call* call) { return_number(call, getpid()); }
void context(tp_call* call) { call->return_json(call, call->context(call)); }
void id(tp_call* call) { return_number(call, static_cast<double>(call->id(call))); }
void bad_json(tp_call* call) { call->return_json(call, "{oops"); }
void throws(tp_call* /*call*/) { throw std::range_error("thrown"); }

void fail(tp_call* call) {
  call->fail(call, "first");
  call->fail(call, "second");
  call->return_json(call, "1");
}

void segfault(tp_call* /*call*/) {
  puts("last words");
  raise(SIGSEGV);
}

void endless(tp_call* call) {
  call->return_json(call, "1");
  for (;;) pause();
}

void until_cancelled(tp_call* call) {
  while (!call->cancelled(call)) usleep(1000);
}

void last_buffer(tp_call* call) {
  const tp_buffer& buffer = call->buffers[call->buffer_count - 1];
  call->return_bytes(call, buffer.data, buffer.size);
}

void too_much(tp_call* call) {
  const std::string bytes(2000, 'x');
  call->return_bytes(call, bytes.data(), bytes.size());
}

// Gives the sum, and doubles the numbers where it may.
void sum(tp_call* call) {
  const tp_buffer& buffer = call->buffers[0];
  if (reinterpret_cast<uintptr_t>(buffer.data) % sizeof(double) != 0) call->fail(call, "unaligned");
  auto* numbers = static_cast<double*>(buffer.data);
  double total = 0;
  for (size_t i = 0; i < buffer.size / sizeof(double); ++i) {
    total += numbers[i];
    if (buffer.writable) numbers[i] *= 2;
  }
  return_number(call, total);
}

void numbers(tp_call* call) {
  for (int n = 1; n <= std::stoi(call->json); ++n) {
    call->progress(call, R"("working")");
    if (!call->emit(call, std::to_string(n).c_str())) return;
  }
}
}
