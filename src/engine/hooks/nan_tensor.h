#pragma once

#include <utility>

#include "hooks/hook.h"

namespace tenterhook {

enum class OnNan { kFail, kStop };

/// Ends a run, with an error or a warning, when a tensor or the training loss is NaN or infinite.
/// The loop itself guards the training loss, so watching that costs nothing.
class NanTensorHook final : public Hook {
 public:
  NanTensorHook(TensorRef tensor, OnNan action) : tensor_(std::move(tensor)), action_(action) {}

  void begin(RunSetup& setup) override;
  Due next_due(RunContext& /*context*/) override { return value_ ? Due::always() : Due::never(); }
  void before_run(RunContext& context, RunRequest& request) override;
  void after_run(RunContext& context, const RunValues& values) override;
  void on_divergence(RunContext& context) override;

 private:
  void report(RunContext& context, const std::string& message);

  TensorRef tensor_;
  OnNan action_;
  Value value_;  ///< Empty if the tensor is the guarded loss.
  bool has_reported_ = false;
};

}  // namespace tenterhook
