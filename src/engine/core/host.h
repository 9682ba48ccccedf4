#pragma once

#include <chrono>
#include <string>
#include <thread>

namespace tenterhook {

enum class LogLevel { kInfo, kWarning };

/// What the engine needs from the program that embeds it. The engine prints nothing and reads no
/// clock by itself. Called only on the thread that called the engine, with no lock held.
class Host {
 public:
  virtual ~Host() = default;

  virtual void log(LogLevel level, const std::string& message) = 0;

  /// Throws, with any exception, if the user has asked to stop.
  virtual void check_interrupt() {}

  /// Seconds since 1970, for time stamps.
  virtual double wall_time() {
    const auto elapsed = std::chrono::system_clock::now().time_since_epoch();
    return std::chrono::duration<double>(elapsed).count();
  }

  virtual void sleep(double seconds) {
    std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
  }

  /// Seconds on a clock that never goes back. Tests override it so that they never sleep.
  virtual double now() {
    const auto elapsed = std::chrono::steady_clock::now().time_since_epoch();
    return std::chrono::duration<double>(elapsed).count();
  }
};

}  // namespace tenterhook
