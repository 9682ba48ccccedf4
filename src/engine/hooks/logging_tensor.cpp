#include "hooks/logging_tensor.h"

#include <utility>

#include "core/error.h"

namespace tenterhook {

LoggingTensorHook::LoggingTensorHook(std::vector<Entry> entries, StepTimer timer, bool at_end,
                                     Formatter formatter)
    : entries_(std::move(entries)),
      timer_(timer),
      at_end_(at_end),
      formatter_(std::move(formatter)) {}

void LoggingTensorHook::begin(RunSetup& setup) {
  timer_.reset();
  fetches_.clear();
  for (const Entry& entry : entries_) {
    fetches_.push_back(entry.tensor.resolve(setup.graph));
    require(!fetches_.back().is_operation(), "Can't log `", entry.label,
            "`, which is an operation and has no value.");
  }
}

void LoggingTensorHook::before_run(RunContext& context, RunRequest& request) {
  elapsed_ = timer_.fire(context);
  request.fetches = fetches_;
}

void LoggingTensorHook::after_run(RunContext& context, const RunValues& values) {
  std::vector<Tensor> tensors;
  tensors.reserve(values.size());
  for (size_t i = 0; i < values.size(); ++i) tensors.push_back(values[i]);
  log(context, tensors);
}

void LoggingTensorHook::end(RunContext& context) {
  if (!at_end_ || context.steps_run() == 0) return;
  elapsed_ = timer_.fire(context);
  log(context, context.session().run(fetches_));
}

void LoggingTensorHook::log(RunContext& context, const std::vector<Tensor>& values) const {
  if (formatter_) {
    context.host().log(LogLevel::kInfo, formatter_(values));
    return;
  }
  Strings parts;
  for (size_t i = 0; i < values.size(); ++i) {
    parts.push_back(text(entries_[i].label, " = ", values[i]));
  }
  const std::string suffix = elapsed_ ? text(" (", format_fixed(*elapsed_, 3), " sec)") : "";
  context.host().log(LogLevel::kInfo, join(parts, ", ") + suffix);
}

}  // namespace tenterhook
