#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <iostream>

#include "stress.hpp"

namespace stress {
namespace {

namespace fs = std::filesystem;

fs::path proc(pid_t pid) { return "/proc/" + std::to_string(pid); }

struct Status {
  char state = 'X';
  pid_t parent = 0;
};

Status status_of(pid_t pid) {
  std::string line;
  std::getline(std::ifstream(proc(pid) / "stat"), line);
  const size_t state = line.rfind(") ") + 2;
  if (line.empty() || line[state] == 'Z') return {};
  return {line[state], std::stoi(line.substr(state + 2))};
}

std::vector<pid_t> children_of(pid_t parent) {
  std::vector<pid_t> children;
  for (const auto& entry : fs::directory_iterator("/proc")) {
    const auto pid = static_cast<pid_t>(std::strtol(entry.path().filename().c_str(), nullptr, 10));
    if (pid > 0 && status_of(pid).parent == parent) children.push_back(pid);
  }
  return children;
}

// Most workers sleep at any moment, and a kill teaches more on one that does not.
pid_t pick_awake(const std::vector<pid_t>& workers, Dice& dice) {
  for (int tries = 200;; usleep(100)) {
    const pid_t worker = workers[dice.below(std::ssize(workers))];
    if (--tries == 0 || status_of(worker).state == 'R') return worker;
  }
}

// Until a worker joins its pool, its stderr is a scratch file.
bool is_starting(pid_t pid) {
  std::error_code gone;
  return fs::read_symlink(proc(pid) / "fd/2", gone).string().starts_with("/memfd:");
}

}  // namespace

pid_t spawn(std::vector<std::string> argv) {
  std::vector<char*> pointers(argv.size() + 1);
  std::ranges::transform(argv, pointers.begin(), [](std::string& word) { return word.data(); });
  pid_t pid = 0;
  require(!posix_spawn(&pid, pointers[0], nullptr, nullptr, pointers.data(), environ), argv[0]);
  return pid;
}

void Saboteur::strike() {
  usleep(dice_.below(5000));
  dice_.one_in(20) ? strike_client() : strike_worker();
}

void Saboteur::strike_worker() {
  const pid_t parent = dice_.one_in(2) ? server_ : getpid();
  std::vector<pid_t> workers = children_of(parent);
  std::erase(workers, server_);
  if (workers.empty()) return;
  const pid_t worker = dice_.one_in(8) ? workers.front() : pick_awake(workers, dice_);
  // Through a pidfd, a signal cannot reach a stranger who has since taken the number.
  const int handle = static_cast<int>(syscall(SYS_pidfd_open, worker, 0));
  const auto send = [&](int signal) {
    return syscall(SYS_pidfd_send_signal, handle, signal, nullptr, 0) == 0;
  };
  if (handle < 0) return;
  if (status_of(worker).parent == parent) {
    const bool stops = dice_.one_in(2) && send(SIGSTOP);
    stops_ += stops;
    if (stops) usleep(dice_.below(dice_.one_in(10) ? 100000 : 5000));
    const bool starting = is_starting(worker);
    if (stops && dice_.one_in(2)) {
      send(SIGCONT);
    } else if (send(SIGKILL)) {
      ++kills_, kills_at_start_ += starting;
    }
  }
  close(handle);
}

void Saboteur::strike_client() {
  const pid_t client = spawn({"/proc/self/exe", "--victim", std::to_string(dice_.below(1000))});
  usleep(dice_.below(100000));
  kill(client, SIGKILL);
  int status = 0;
  require(waitpid(client, &status, 0) == client && status == SIGKILL, "a client runs until killed");
  ++clients_;
}

void Saboteur::report() const {
  std::cout << kills_ << " workers killed, " << kills_at_start_ << " of them while starting; "
            << stops_ << " stopped; " << clients_ << " clients killed\n";
}

}  // namespace stress
