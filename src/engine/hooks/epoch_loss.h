#pragma once

#include "hooks/hook.h"
#include "hooks/run_memory.h"

namespace tenterhook {

/// Logs the scalar `epoch_loss`: the mean of each epoch's losses, weighted by the batches' rows.
class EpochLossHook final : public Hook {
 public:
  void begin(RunSetup& setup) override { loss_ = setup.watch(setup.loss); }
  void before_epoch(RunContext& /*context*/) override { total_ = rows_ = 0; }

  bool can_wait() const override { return true; }
  void after_run(RunContext& context, const RunValues& /*values*/) override {
    const auto rows = static_cast<double>(context.batch_rows());
    total_ += rows * context.watched(loss_);
    rows_ += rows;
  }

  void after_epoch(RunContext& context) override {
    if (rows_ == 0) return;
    const double mean = total_ / rows_;
    total_ = rows_ = 0;
    context.log_scalar("epoch_loss", mean);
  }

  const char* stateful_kind() const override { return "epoch_loss"; }

  NamedTensors save_state() override {
    return {{"total", Tensor::scalar(DType::kFloat64, total_)},
            {"rows", Tensor::scalar(DType::kFloat64, rows_)}};
  }

  void restore_state(const NamedTensors& state) override {
    total_ = stored_number(state, "total");
    rows_ = stored_number(state, "rows");
  }

 private:
  size_t loss_ = 0;
  double total_ = 0;
  double rows_ = 0;
};

}  // namespace tenterhook
