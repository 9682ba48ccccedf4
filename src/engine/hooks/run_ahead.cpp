#include <algorithm>

#include "hooks/monitored_session.h"

// The part of MonitoredSession that lets an accelerator run ahead of the hooks.
//
// Before any hook that can't wait is called, the loop waits for the steps that it has started.
// If one has failed, it goes back to that step, which changed nothing, and runs it again while it
// waits. So a failure is reported by the same code, and leaves the same state, as on the CPU.

namespace tenterhook {

void MonitoredSession::run_ahead() {
  prepare_standing_plan();
  session_->start(*standing_plan_);
  backlog_->add(standing_plan_, divergence_flag_, batch_rows_);
  ++steps_run_;
}

bool MonitoredSession::settle_backlog() {
  const int64_t given = backlog_->steps();
  const int64_t rows_loaded = batch_rows_;
  const int64_t completed = backlog_->wait();
  steps_run_ -= given;
  for (int64_t step = 0; step < completed; ++step) {
    batch_rows_ = backlog_->rows(step);
    const double* scalars = backlog_->scalars(step);
    late_global_step_ = static_cast<int64_t>(scalars[0]);
    std::copy_n(scalars + 1, has_loss_ ? watched_.size() : 0, watched_.begin());
    hooks_.after_late_run(steps_run_++, pacer_.now(), *standing_plan_);
  }
  late_global_step_.reset();
  batch_rows_ = rows_loaded;
  backlog_->clear();
  if (completed == given) return true;
  backlog_.reset();
  if (diverged_) session_->assign(diverged_, Tensor::scalar(DType::kBool, 0));
  return false;
}

bool MonitoredSession::wait_for_steps() {
  if (!is_behind() || settle_backlog()) return true;
  rewind_source();
  return false;
}

}  // namespace tenterhook
