#pragma once

#include <string>
#include <utility>

#include "hooks/step_timer.h"
#include "io/file_system.h"

namespace tenterhook {

/// On a timer, times a step's kernels and writes them to `timeline-<step>.json`, in Chrome's trace
/// event format. Outside training the step is the batch's number.
class ProfilerHook final : public Hook {
 public:
  ProfilerHook(FileSystem& files, std::string directory, StepTimer timer)
      : files_(files), directory_(std::move(directory)), timer_(timer) {}

  void begin(RunSetup& /*setup*/) override { timer_.reset(); }
  Due next_due(RunContext& context) override { return timer_.next_due(context); }
  void before_run(RunContext& context, RunRequest& request) override;
  void after_run(RunContext& context, const RunValues& values) override;

 private:
  FileSystem& files_;
  std::string directory_;
  StepTimer timer_;
};

}  // namespace tenterhook
