#pragma once

#include <chrono>
#include <thread>

namespace tenterhook {

/// Calls `is_done(seconds_waited)` until it gives true. The calls follow each other at once at
/// first, for a low latency, and later leave the processor to others.
template <typename IsDone>
void poll_until(const IsDone& is_done) {
  using namespace std::chrono_literals;
  const auto start = std::chrono::steady_clock::now();
  for (std::chrono::duration<double> waited{}; !is_done(waited.count());) {
    waited = std::chrono::steady_clock::now() - start;
    if (waited > 100ms) {
      std::this_thread::sleep_for(1ms);
    } else if (waited > 50us) {
      std::this_thread::yield();
    }
  }
}

}  // namespace tenterhook
