// `polypool map`.
//
// To stop, it drops every line that has not started. The lines before a failure are still wanted,
// as their results are printed, so those are added again. Once they have ended, whatever still
// runs gets its grace, and is then cancelled.
#include <algorithm>
#include <utility>

#include "feed.hpp"
#include "grace.hpp"
#include "groups.hpp"
#include "journal.hpp"
#include "pace.hpp"
#include "progress_bar.hpp"
#include "results.hpp"
#include "tally.hpp"

namespace polypool::cli {
namespace {

std::optional<Journal> open_journal(const Work& work, const MapSettings& settings, Input& input) {
  if (!settings.journal) return std::nullopt;
  return std::make_optional<Journal>(work, settings, input.survey());
}

class Mapper {
 public:
  Mapper(const Work& work, const MapSettings& settings)
      : settings_(settings),
        output_(work.raw),
        session_(work),
        queue_(session_.descriptor()),
        input_(settings.files, settings.null_separated, session_.limit(TP_LIMIT_VALUE_SIZE)),
        journal_(open_journal(work, settings, input_)),
        feed_(session_, settings),
        pace_(work.is_serial ? 1 : session_.limit(TP_LIMIT_SLOTS)),
        results_(settings, input_, output_),
        bar_(input_.total_bytes()),
        grace_(work.grace_seconds) {}

  int run() {
    interrupts::catch_them();
    for (;;) {
      if (interrupts::count() > 0 && !is_interrupted_) stop_for_interrupt();
      const Need need = add_lines();
      for (Event& event : session_.drain()) take(event);
      if (is_stopping()) go_on_stopping();
      print_finished();
      if (takes_no_more() && feed_.size() == 0) break;
      // An event, even one that `drain` keeps to itself, may have made room.
      const bool can_go_on = need == Need::kRoom && !is_stopping() && room() > 0;
      wait(need == Need::kInput && !is_stopping(), can_go_on);
    }
    return conclude();
  }

 private:
  enum class Need : uint8_t { kRoom, kInput, kNothing };

  static constexpr uint64_t kAll = UINT64_MAX;

  bool is_stopping() const { return wanted_before_ != kAll; }
  bool takes_no_more() const { return is_stopping() || unreadable_ || input_.at_end(); }

  int64_t room() {
    const int64_t in_pool = feed_.room();
    if (results_.is_full()) return 0;
    const auto open = static_cast<int64_t>(feed_.size());
    if (settings_.window > 0)
      return settings_.window - open - static_cast<int64_t>(results_.held());
    return settings_.keep_going ? in_pool : std::min(in_pool, pace_.most_in_pool() - open);
  }

  // Gives what it needs in order to add more.
  Need add_lines() {
    try {
      for (int64_t left = room(); !takes_no_more(); --left) {
        if (left <= 0 || results_.is_full()) return Need::kRoom;
        const auto line = input_.next();
        if (!line) return input_.at_end() ? Need::kNothing : Need::kInput;
        add(input_.place(), *line);
      }
    } catch (Failure& failure) {
      unreadable_ = std::move(failure);
    }
    return Need::kNothing;
  }

  void add(const Place& place, std::string_view line) {
    std::optional<Answer> earlier = journal_ ? journal_->find(place.item) : std::nullopt;
    if (!earlier) return feed_.add(place, line);
    bar_.skip(place.bytes);
    succeeded_.add(place);
    print(place, std::move(*earlier));
  }

  void wait(bool wants_input, bool can_go_on) {
    os::front::Reader* reader = wants_input ? &input_.reader() : nullptr;
    const int patience = grace_.patience_ms(bar_.is_shown() ? ProgressBar::kRefreshMs : -1);
    if (!os::front::wait_for_work(queue_, reader, can_go_on ? 0 : patience)) return;
    try {
      input_.fill();
    } catch (Failure& failure) {
      unreadable_ = std::move(failure);
    }
  }

  void take(Event& event) {
    auto* failure = std::get_if<Failure>(&event.answer);
    if (event.type == TP_EVENT_RESULT) {
      // The pool takes no more, and has answered all that it took.
      if (failure && !failure_) failure_ = std::move(*failure);
      wanted_before_ = 0;
      feed_.clear();
      return;
    }
    if (event.type == TP_EVENT_STDOUT || event.type == TP_EVENT_STDERR) return hold_output(event);
    if (groups_.holds(event.position)) print_group(event.position);
    Feed::Line line = feed_.take(event.position);
    if (failure && failure->status == TP_CANCELLED && has_dropped_) {
      if (grace_.is_over()) cut_off_.add(line.place);
      dropped_.push_back(std::move(line));
      return;
    }
    pace_.count_finished();
    bar_.count(line.place.bytes, failure != nullptr);
    (failure ? failed_ : succeeded_).add(line.place);
    if (failure && !settings_.keep_going) return stop_for(line.place, std::move(*failure));
    if (journal_ && !failure) journal_->add(line.place.item, event.answer);
    finished_.emplace_back(line.place, std::move(event.answer));
  }

  void hold_output(const Event& event) {
    const Place* place = feed_.find(event.position);
    const std::string label = place ? input_.name_of(*place) : "?";
    const bool is_full = groups_.add(event.position, label, std::get<std::string>(event.answer));
    if (is_full || !place) print_group(event.position);
  }

  void print_group(uint64_t position) {
    bar_.clear();
    groups_.print(position);
  }

  // The failure that is reported is the first in the order of printing.
  void stop_for(const Place& place, Failure failure) {
    if (failure_ && place.item >= wanted_before_) return;
    const uint64_t item = settings_.unordered ? 0 : std::min(place.item, wanted_before_);
    failure.place = (input_.file_of(place) ? "" : "line ") + input_.name_of(place) + ": ";
    if (failure.status == TP_BAD_VALUE && failure.message.starts_with("arg is not valid JSON"))
      failure.message += "\n  each line must be one whole JSON value; --lines takes plain text";
    failure_ = std::move(failure);
    // Somebody has stopped the shared pool, so there is nothing to drop or to add again.
    if (failure_->status == TP_CANCELLED) {
      wanted_before_ = item;
    } else {
      stop_from(item);
    }
  }

  void stop_for_interrupt() {
    is_interrupted_ = true;
    stop_from(0);
    bar_.clear();
    interrupts::announce();
  }

  void stop_from(uint64_t item) {
    wanted_before_ = item;
    has_dropped_ = true;
    session_.cancel(TP_CANCEL_UNSTARTED);
  }

  void go_on_stopping() {
    std::ranges::sort(dropped_, {}, [](const Feed::Line& line) { return line.place.item; });
    for (const Feed::Line& line : std::exchange(dropped_, {})) {
      if (line.place.item < wanted_before_) feed_.add(line.place, line.text);
    }
    if (!grace_.has_begun() && feed_.first_item() >= wanted_before_) grace_.begin();
    if (!grace_.ends_now()) return;
    has_dropped_ = true;
    session_.cancel(TP_CANCEL_ANY);
  }

  // Printing may block or end the process, so the journal comes first.
  void print_finished() {
    if (journal_) journal_->flush();
    for (auto& [place, answer] : finished_) print(place, std::move(answer));
    finished_.clear();
    output_.flush();
    bar_.update();
  }

  void print(const Place& place, Answer answer) {
    if (output_.is_terminal()) bar_.clear();
    results_.add(place, std::move(answer));
  }

  int conclude() {
    bar_.clear();
    const bool is_interrupted = interrupts::count() > 0;
    if (is_interrupted) results_.release();
    const bool is_all_printed = output_.finish();
    const std::optional<Failure>& cause = failure_ ? failure_ : unreadable_;
    const int status = cause ? report(*cause) : failed_.count() > 0 ? kTaskFailed : 0;
    const uint64_t done = succeeded_.count() + failed_.count();
    if (is_interrupted || (cause && done > 0)) {
      print_summary(is_interrupted ? std::string("by ") + interrupts::name() : "at a failure");
    } else if (failed_.count() > 0) {
      std::cerr << "polypool: " << failed_.count() << " of " << done << " failed\n";
    }
    if (!is_all_printed) std::cerr << "polypool: stdout did not take all of the results\n";
    return status;
  }

  void print_summary(const std::string& how) const {
    std::cerr << "polypool: stopped " << how << "; " << succeeded_.count() << " succeeded, "
              << failed_.count() << " failed, " << cut_off_.count()
              << " cut off, and no other line ran\n";
    for (const auto& [name, tally] : {std::pair{"succeeded", &succeeded_},
                                      std::pair{"failed", &failed_},
                                      {"cut off", &cut_off_}}) {
      if (tally->count() > 0) std::cerr << "  " << name << ": " << tally->describe(input_) << '\n';
    }
    if (results_.held() > 0)
      std::cerr << "  not printed, as they follow the failure: " << results_.held() << '\n';
    if (journal_) std::cerr << "  to do the rest, run the same command again\n";
  }

  const MapSettings& settings_;
  Output output_;
  Session session_;
  int queue_;
  Input input_;
  std::optional<Journal> journal_;
  Feed feed_;
  Pace pace_;
  Results results_;
  Groups groups_;
  ProgressBar bar_;
  std::vector<std::pair<Place, Answer>> finished_;  // in this round
  Tally succeeded_;
  Tally failed_;
  Tally cut_off_;

  Grace grace_;
  uint64_t wanted_before_ = kAll;  // an item
  bool is_interrupted_ = false;
  bool has_dropped_ = false;
  std::vector<Feed::Line> dropped_;
  std::optional<Failure> failure_;
  std::optional<Failure> unreadable_;  // the lines before it still run
};

}  // namespace

int map(const Work& work, const MapSettings& settings) { return Mapper(work, settings).run(); }

}  // namespace polypool::cli
