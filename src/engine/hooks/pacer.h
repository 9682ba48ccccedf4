#pragma once

#include <algorithm>
#include <cstdint>

#include "core/host.h"

namespace tenterhook {

/// Keeps the time and polls for interrupts on behalf of the loop. Reading a clock can cost a tenth
/// of a small model's step, so it is read about once a millisecond, however many steps that is.
class Pacer {
 public:
  explicit Pacer(Host& host) : host_(host) {}

  /// Call before each step.
  void tick() {
    if (--steps_to_reading_ > 0) return;
    const double previous = now_;
    now_ = host_.now();
    const double elapsed = has_reading_ ? now_ - previous : kPollSeconds;
    has_reading_ = true;
    steps_are_slow_ = elapsed >= kPollSeconds;
    stride_ = elapsed < kReadingSeconds ? std::min(2 * stride_, kMaxStride) : 1;
    steps_to_reading_ = stride_;
    if (now_ - last_poll_ < kPollSeconds) return;
    last_poll_ = now_;
    host_.check_interrupt();
  }

  /// The time of the last reading.
  double now() const { return now_; }
  /// Like now(), but read afresh if steps are long enough for that to cost nothing.
  double recent_time() const { return stride_ == 1 ? host_.now() : now_; }
  /// Whether a step may take so long that it should be interruptible between its kernels.
  bool steps_are_slow() const { return steps_are_slow_; }

 private:
  static constexpr double kReadingSeconds = 0.001;
  static constexpr double kPollSeconds = 0.05;
  static constexpr int64_t kMaxStride = 64;

  Host& host_;
  double now_ = 0;
  double last_poll_ = 0;
  bool has_reading_ = false;
  bool steps_are_slow_ = true;
  int64_t stride_ = 1;
  int64_t steps_to_reading_ = 1;
};

}  // namespace tenterhook
