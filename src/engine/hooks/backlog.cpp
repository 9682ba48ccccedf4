#include "hooks/backlog.h"

#include <algorithm>
#include <utility>

#include "core/error.h"

namespace tenterhook {

Backlog::Backlog(std::shared_ptr<Device> accelerator, size_t width, Host& host)
    : device_(std::move(accelerator)),
      width_(width),
      host_(host),
      log_(device_->copy_from_host(
          Tensor::filled({DType::kFloat64, {1 + kMostSteps * static_cast<int64_t>(width)}}, 0))) {
  rows_.reserve(kMostSteps);
}

void Backlog::add(const std::shared_ptr<Plan>& plan, std::optional<size_t> divergence_flag,
                  int64_t rows) {
  if (plan != plan_) {
    const std::vector<Tensor>& results = plan->results_on_device();
    append_ = device_->accelerator()->bind_log(
        {results.end() - static_cast<ptrdiff_t>(width_), results.end()},
        divergence_flag ? results[*divergence_flag] : Tensor(), log_);
    plan_ = plan;
  }
  if (rows_.empty()) start_time_ = host_.now();
  append_();
  rows_.push_back(rows);
}

int64_t Backlog::wait() {
  try {
    device_->wait();
  } catch (const Error& error) {
    // The count shows which step it was, and the loop runs that one again to report it.
    if (error.code() != ErrorCode::kBadData) throw;
  }
  constexpr double kLongestWait = 0.05;
  const double seconds_per_step = (host_.now() - start_time_) / static_cast<double>(steps());
  limit_ = static_cast<int64_t>(
      std::clamp<double>(kLongestWait / std::max(seconds_per_step, 1e-9), 1, kMostSteps));
  return static_cast<int64_t>(device_->download(log_, staging_).at(0));
}

void Backlog::clear() {
  rows_.clear();
  device_->upload(zero_, log_.view(zero_.type()));
}

}  // namespace tenterhook
