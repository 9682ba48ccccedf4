#pragma once

#include <memory>
#include <vector>

#include "core/host.h"
#include "runtime/accelerator.h"
#include "runtime/plan.h"

namespace tenterhook {

/// The steps that an accelerator has been given and the host has not yet heard of. Each leaves a
/// few scalars on the device, and they are all read back at once.
class Backlog {
 public:
  static constexpr int64_t kMostSteps = 256;

  /// Each step keeps `width` scalars.
  Backlog(std::shared_ptr<Device> accelerator, size_t width, Host& host);

  int64_t steps() const { return static_cast<int64_t>(rows_.size()); }
  /// Whether it holds as much work as an interrupt may have to wait for.
  bool is_full() const { return steps() >= limit_; }

  /// Adds the step that `plan` has just started, on a batch of `rows`. It keeps the plan's last
  /// results, unless the result `divergence_flag` is set.
  void add(const std::shared_ptr<Plan>& plan, std::optional<size_t> divergence_flag, int64_t rows);

  /// Waits, and gives how many of the steps completed. If that is not all, the next one diverged or
  /// met bad data, and neither it nor any later one changed anything.
  int64_t wait();
  /// What a completed step left, until clear().
  const double* scalars(int64_t step) const { return staging_.data<double>() + 1 + step * width_; }
  int64_t rows(int64_t step) const { return rows_[step]; }
  void clear();

 private:
  std::shared_ptr<Device> device_;
  size_t width_;
  Host& host_;
  Tensor log_;
  Tensor staging_;
  Tensor zero_ = Tensor::scalar(DType::kFloat64, 0);
  std::shared_ptr<Plan> plan_;
  Kernel append_;
  std::vector<int64_t> rows_;
  int64_t limit_ = 2;
  double start_time_ = 0;
};

}  // namespace tenterhook
