#include "progress_bar.hpp"

#include <unistd.h>

#include <algorithm>
#include <cinttypes>
#include <cmath>
#include <cstdio>
#include <string>

namespace polypool::cli {

ProgressBar::ProgressBar(uint64_t total_bytes)
    : total_bytes_(total_bytes), is_shown_(isatty(STDERR_FILENO)) {}

void ProgressBar::update(uint64_t done, uint64_t failed, uint64_t done_bytes) {
  if (!is_shown_ || Clock::now() - drawn_at_ < std::chrono::milliseconds(kRefreshMs)) return;
  drawn_at_ = Clock::now();
  is_drawn_ = true;
  const double seconds = std::chrono::duration<double>(drawn_at_ - start_).count();
  const double fraction =
      total_bytes_ > 0
          ? std::min(1.0, static_cast<double>(done_bytes) / static_cast<double>(total_bytes_))
          : 0;
  fputs("\r\033[K", stderr);
  if (total_bytes_ > 0)
    fprintf(stderr, "[%-24s] %3.0f%%  ",
            std::string(static_cast<size_t>(fraction * 24), '#').c_str(), fraction * 100);
  fprintf(stderr, "%" PRIu64 " done  %.1f/s", done, static_cast<double>(done) / seconds);
  if (failed > 0) fprintf(stderr, "  %" PRIu64 " failed", failed);
  if (fraction == 0) return;
  const long left = std::lround(seconds * (1 - fraction) / fraction);
  fprintf(stderr, "  %ld:%02ld left", left / 60, left % 60);
}

void ProgressBar::clear() {
  if (is_drawn_) fputs("\r\033[K", stderr);
  is_drawn_ = false;
}

}  // namespace polypool::cli
