// A shared pool's server: the same LocalPool as a private pool, behind a Unix socket.
#pragma once

#include <string>

#include "base/time.hpp"

namespace polypool::shared {

// See tp_serve.
void serve(const std::string& options_json, Nanos linger, int stop_descriptor);

}  // namespace polypool::shared
