#include <unistd.h>

#include "lines.hpp"
#include "session.hpp"

namespace polypool::cli {

int run(const Work& work, const std::string& arg, bool streams) {
  Session session(work);
  session.submit(arg == "-" ? read_all(STDIN_FILENO, session.limit(TP_LIMIT_VALUE_SIZE)) : arg);
  for (;;) {
    for (Event& event : session.drain(-1)) {
      if (auto* failure = std::get_if<Failure>(&event.answer)) throw std::move(*failure);
      if (event.type == TP_EVENT_ITEM || !streams)
        session.print(std::get<std::string>(event.answer));
      session.flush();
      if (event.type == TP_EVENT_RESULT) return 0;
      session.acknowledge();
    }
  }
}

}  // namespace polypool::cli
