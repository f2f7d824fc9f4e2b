#include "grace.hpp"
#include "interrupts.hpp"
#include "lines.hpp"
#include "output.hpp"
#include "session.hpp"

namespace polypool::cli {

int run(const Work& work, const std::string& arg, Parts parts) {
  Output output(work.raw);
  Session session(work);
  session.submit(arg == "-" ? read_standard_input(session.limit(TP_LIMIT_VALUE_SIZE)) : arg);
  const int32_t queue = session.descriptor();
  Grace grace(work.grace_seconds);
  bool has_printed = false;
  interrupts::catch_them();
  for (;;) {
    if (interrupts::count() > 0 && !grace.has_begun()) {
      session.cancel(TP_CANCEL_UNSTARTED);
      grace.begin();
      interrupts::announce();
    }
    if (grace.ends_now()) session.cancel(TP_CANCEL_ANY);

    for (const Event& event : session.drain()) {
      const auto* failure = std::get_if<Failure>(&event.answer);
      if (!failure && (event.type != TP_EVENT_RESULT || parts == Parts::kNone)) {
        output.print(output.spelled(event.answer));
        has_printed = true;
      }
      if (event.type == TP_EVENT_RESULT || failure) {
        output.finish();
        if (!failure && !has_printed && parts == Parts::kReplies)
          std::cerr << "polypool: no live worker could run it\n";
        return failure ? report(*failure) : 0;
      }
      output.flush();
      if (event.type == TP_EVENT_ITEM) session.acknowledge();
    }
    os::front::wait_for_work(queue, nullptr, grace.patience_ms(-1));
  }
}

}  // namespace polypool::cli
