#pragma once

#include <functional>
#include <string>
#include <vector>

#include "hooks/step_timer.h"

namespace tenterhook {

/// Logs the values of tensors on a timer and, if asked, at the end of the run.
class LoggingTensorHook final : public Hook {
 public:
  struct Entry {
    std::string label;
    TensorRef tensor;
  };
  /// Makes the line from the tensors' values, in the order of the entries.
  using Formatter = std::function<std::string(const std::vector<Tensor>& values)>;

  /// Without a formatter, a line reads `loss = 0.25, global_step = 101 (0.012 sec)`. The line at
  /// the end takes no batch: it shows the last one under the final weights.
  LoggingTensorHook(std::vector<Entry> entries, StepTimer timer, bool at_end,
                    Formatter formatter = nullptr);

  void begin(RunSetup& setup) override;
  Due next_due(RunContext& context) override { return timer_.next_due(context); }
  void before_run(RunContext& context, RunRequest& request) override;
  void after_run(RunContext& context, const RunValues& values) override;
  void end(RunContext& context) override;

 private:
  void log(RunContext& context, const std::vector<Tensor>& values) const;

  std::vector<Entry> entries_;
  StepTimer timer_;
  bool at_end_;
  Formatter formatter_;
  Values fetches_;
  std::optional<double> elapsed_;
};

}  // namespace tenterhook
