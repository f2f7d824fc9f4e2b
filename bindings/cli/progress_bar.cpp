#include "progress_bar.hpp"

#include <algorithm>
#include <cinttypes>
#include <cmath>
#include <cstdio>
#include <string>

#include "os/front/command.hpp"

namespace polypool::cli {

ProgressBar::ProgressBar(uint64_t total_bytes)
    : total_bytes_(total_bytes), is_shown_(os::front::is_terminal(stderr)) {}

void ProgressBar::count(uint64_t bytes, bool has_failed) {
  ++done_;
  done_bytes_ += bytes;
  if (has_failed) ++failed_;
}

void ProgressBar::skip(uint64_t bytes) {
  ++skipped_;
  skipped_bytes_ += bytes;
}

void ProgressBar::update() {
  if (!is_shown_ || Clock::now() - drawn_at_ < std::chrono::milliseconds(kRefreshMs)) return;
  drawn_at_ = Clock::now();
  is_drawn_ = true;
  const double seconds = std::chrono::duration<double>(drawn_at_ - start_).count();
  const auto part = [&](uint64_t bytes) {
    return total_bytes_ > 0 ? static_cast<double>(bytes) / static_cast<double>(total_bytes_) : 0;
  };
  const double fraction = std::min(1.0, part(done_bytes_ + skipped_bytes_));
  fputs("\r\033[K", stderr);
  if (total_bytes_ > 0)
    fprintf(stderr, "[%-24s] %3.0f%%  ",
            std::string(static_cast<size_t>(fraction * 24), '#').c_str(), fraction * 100);
  fprintf(stderr, "%" PRIu64 " done  %.1f/s", done_ + skipped_,
          static_cast<double>(done_) / seconds);
  if (failed_ > 0) fprintf(stderr, "  %" PRIu64 " failed", failed_);
  if (part(done_bytes_) == 0) return;
  const long left = std::lround(seconds * (1 - fraction) / part(done_bytes_));
  fprintf(stderr, "  %ld:%02ld left", left / 60, left % 60);
}

void ProgressBar::clear() {
  if (is_drawn_) fputs("\r\033[K", stderr);
  is_drawn_ = false;
}

}  // namespace polypool::cli
