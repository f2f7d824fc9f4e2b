#include <fstream>
#include <iostream>
#include <map>

#include "stress.hpp"

namespace stress {

void require(bool holds, const std::string& promise) {
  if (holds) return;
  std::cerr << "broken: " << promise << '\n';
  std::_Exit(1);
}

int64_t Book::draw(int64_t limit) {
  for (int64_t id = drawn_; id < limit;) {
    if (drawn_.compare_exchange_weak(id, id + 1)) return id;
  }
  return -1;
}

void Book::record(int64_t id, tp_status status, Runs runs) {
  require(entries_.at(id).status == TP_PENDING, "a task ends once");
  entries_[id] = {static_cast<int8_t>(status), runs};
  ++ended_;
}

void Book::audit(const std::string& ledger) const {
  std::vector<int> counts(entries_.size());
  std::ifstream lines(ledger);
  for (int64_t id = 0; lines >> id;) ++counts.at(id);
  require(lines.eof(), "the ledger is whole");
  std::map<int, int64_t> outcomes;
  int64_t retried = 0;
  for (int64_t id = 0; id < size(); ++id) {
    const auto& [status, runs] = entries_[id];
    require(status != TP_PENDING && counts[id] >= runs.least && counts[id] <= runs.most,
            "task " + std::to_string(id) + " ran " + std::to_string(counts[id]) +
                " times and ended with " + tp_status_name(status));
    ++outcomes[status];
    retried += counts[id] > 1;
  }
  std::cout << size() << " tasks, " << large_values << " with large values, of which "
            << killed_large << " were killed; " << retried << " retried; " << pools_closed
            << " pools closed in use\n";
  for (const auto& [status, count] : outcomes)
    std::cout << "  " << tp_status_name(status) << ' ' << count << '\n';
}

}  // namespace stress
