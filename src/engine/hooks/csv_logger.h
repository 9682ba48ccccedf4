#pragma once

#include <memory>
#include <string>
#include <utility>

#include "hooks/step_timer.h"
#include "io/file_system.h"

namespace tenterhook {

/// Adds rows of `step,source,name,value` to a file: the training loss on a timer and at the end
/// (source "train"), evaluations ("eval"), and scalars that hooks log ("hook").
class CsvLoggerHook final : public BetweenStepsHook {
 public:
  CsvLoggerHook(FileSystem& files, std::string path, StepTimer timer)
      : files_(files), path_(std::move(path)), timer_(timer) {}

  void begin(RunSetup& setup) override;
  Due next_check(RunContext& context) override { return timer_.next_due(context); }
  void after_step(RunContext& context) override;
  void on_scalar(RunContext& context, const std::string& name, double value) override;
  void after_evaluate(RunContext& context, const Metrics& metrics) override;
  void end(RunContext& context) override;

 private:
  void add_row(RunContext& context, const char* source, const std::string& name, double value);

  FileSystem& files_;
  std::string path_;
  StepTimer timer_;
  std::unique_ptr<WritableFile> file_;
  size_t loss_ = 0;
  int64_t logged_after_ = 0;
};

}  // namespace tenterhook
