// Nothing can wait for an anonymous pipe or a console together with other things. So each read and
// write runs on a thread of the system's pool, and the command waits for that.
#include "os/front/streams.hpp"

#include <cerrno>
#include <cstdlib>
#include <vector>

#include "os/front/windows/win32.hpp"

namespace polypool::os::front {

// Its thread keeps it and the file alive, as closing the file would wait for the call.
class Transfer {
 public:
  enum class Way : uint8_t { kIn, kOut };

  static std::shared_ptr<Transfer> start(std::shared_ptr<File> file, Way way, std::string bytes) {
    auto transfer = std::make_shared<Transfer>(std::move(file), way, std::move(bytes));
    auto held = std::make_unique<std::shared_ptr<Transfer>>(transfer);
    if (!transfer->done || !TrySubmitThreadpoolCallback(run, held.get(), nullptr))
      throw last_error("cannot start a thread");
    held.release();
    return transfer;
  }

  Transfer(std::shared_ptr<File> file, Way way, std::string bytes)
      : bytes(std::move(bytes)), file_(std::move(file)), way_(way) {}
  Transfer(const Transfer&) = delete;
  ~Transfer() { CloseHandle(done); }

  bool has_lost_its_peer() const {
    return error == ERROR_BROKEN_PIPE || error == ERROR_NO_DATA || error == ERROR_HANDLE_EOF ||
           error == ERROR_PIPE_NOT_CONNECTED;
  }

  void set_errno() const { errno = error == ERROR_DISK_FULL ? ENOSPC : EIO; }

  const HANDLE done = CreateEventW(nullptr, TRUE, FALSE, nullptr);
  // The thread's, until it is done. Then they hold what was moved.
  std::string bytes;
  DWORD error = ERROR_SUCCESS;

 private:
  static void CALLBACK run(PTP_CALLBACK_INSTANCE instance, void* held) {
    const std::unique_ptr<std::shared_ptr<Transfer>> owner(
        static_cast<std::shared_ptr<Transfer>*>(held));
    CallbackMayRunLong(instance);
    (*owner)->move_bytes();
  }

  void move_bytes() {
    const HANDLE handle = handle_of(file_->descriptor());
    const auto most = static_cast<DWORD>(bytes.size());
    DWORD size = 0;
    SetLastError(ERROR_SUCCESS);
    const bool worked = way_ == Way::kIn ? ReadFile(handle, bytes.data(), most, &size, nullptr)
                                         : WriteFile(handle, bytes.data(), most, &size, nullptr);
    // Ctrl-C ends a read of the console, which succeeds all the same.
    if (!worked || GetLastError() == ERROR_OPERATION_ABORTED) error = GetLastError();
    bytes.resize(size);
    SetEvent(done);
  }

  std::shared_ptr<File> file_;
  Way way_;
};

namespace {

constexpr size_t kMostRead = 64 << 10;
// Only the end of a write shows that its reader makes progress.
constexpr size_t kMostWritten = 16 << 10;
// What a shell shows for SIGPIPE.
constexpr int kPipeClosed = 141;

HANDLE begin_read(std::shared_ptr<Transfer>& transfer, const std::shared_ptr<File>& file) {
  if (!transfer) transfer = Transfer::start(file, Transfer::Way::kIn, std::string(kMostRead, 0));
  return transfer->done;
}

HANDLE begin_write(std::shared_ptr<Transfer>& transfer, const std::shared_ptr<File>& file,
                   std::string_view data) {
  if (!transfer)
    transfer =
        Transfer::start(file, Transfer::Way::kOut, std::string(data.substr(0, kMostWritten)));
  return transfer->done;
}

std::optional<size_t> end_write(const Transfer& transfer) {
  if (transfer.has_lost_its_peer() && !was_interrupted()) std::exit(kPipeClosed);
  if (transfer.error == ERROR_SUCCESS || transfer.has_lost_its_peer()) return transfer.bytes.size();
  transfer.set_errno();
  return std::nullopt;
}

}  // namespace

Reader::Reader(File file) : file_(std::make_shared<File>(std::move(file))) {}

Reader::Outcome Reader::read(std::string& text) {
  WaitForSingleObject(begin_read(transfer_, file_), INFINITE);
  const std::shared_ptr<Transfer> ended = std::move(transfer_);
  text += ended->bytes;
  if (ended->has_lost_its_peer()) return Outcome::kEnded;
  if (ended->error == ERROR_OPERATION_ABORTED) return Outcome::kGoesOn;
  if (ended->error != ERROR_SUCCESS) {
    ended->set_errno();
    return Outcome::kFailed;
  }
  // A pipe passes on a write of nothing, and ends with an error.
  const bool is_pipe = GetFileType(handle_of(file_->descriptor())) == FILE_TYPE_PIPE;
  return ended->bytes.empty() && !is_pipe ? Outcome::kEnded : Outcome::kGoesOn;
}

Writer::Writer(File file) : file_(std::make_shared<File>(std::move(file))) {}

std::optional<size_t> Writer::write(std::string_view data) {
  const HANDLE events[] = {begin_write(transfer_, file_, data), interrupt_bell()};
  if (WaitForMultipleObjects(2, events, FALSE, INFINITE) != WAIT_OBJECT_0) return 0;
  return end_write(*std::exchange(transfer_, nullptr));
}

std::optional<size_t> Writer::write_within(std::string_view data, int timeout_ms) {
  if (WaitForSingleObject(begin_write(transfer_, file_, data), timeout_ms) != WAIT_OBJECT_0)
    return 0;
  return end_write(*std::exchange(transfer_, nullptr));
}

bool wait_for_work(int32_t queue, Reader* input, int timeout_ms) {
  const Readiness readiness(LongToHandle(queue));
  std::vector<HANDLE> events{interrupt_bell(), readiness.event()};
  if (input) events.push_back(begin_read(input->transfer_, input->file_));
  const DWORD first = WaitForMultipleObjects(static_cast<DWORD>(events.size()), events.data(),
                                             FALSE, timeout_ms < 0 ? INFINITE : timeout_ms);
  if (first == WAIT_FAILED) throw last_error("cannot wait for the pool");
  if (first == WAIT_OBJECT_0) ResetEvent(interrupt_bell());
  return input && is_set(events.back());
}

}  // namespace polypool::os::front
