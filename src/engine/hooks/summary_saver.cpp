#include "hooks/summary_saver.h"

#include "core/text.h"
#include "hooks/summaries.h"
#include "io/summary.h"

namespace tenterhook {

void SummarySaverHook::begin(RunSetup& setup) {
  timer_.reset();
  parts_.clear();
  loss_ = !summaries_ && setup.loss ? std::optional(setup.watch(setup.loss)) : std::nullopt;
}

// Not in begin(), because later hooks may add summaries there.
void SummarySaverHook::after_create_session(RunContext& context) {
  Graph& graph = *context.session().graph();
  Values chosen = summaries_ ? Values() : graph.collection(collections::kSummaries);
  if (summaries_) {
    for (const TensorRef& summary : *summaries_) chosen.push_back(summary.resolve(graph));
  } else {
    writer_->add_graph(context.host(), encode_graph(context.step_fetches()));
    if (context.mode() == Mode::kTrain)
      writer_->add_restart(context.host(), context.global_step() + 1);
  }
  for (const Value& summary : chosen) {
    for (const Value& part : summary_parts(summary)) parts_.push_back(part);
  }
}

void SummarySaverHook::before_run(RunContext& context, RunRequest& request) {
  steps_before_ = context.steps_run();
  // A step that does not compute the loss may lack the feeds of the model's summaries.
  is_fetching_ = summaries_ || !loss_ || context.has_loss() || parts_.empty();
  if (!is_fetching_) return;
  timer_.fire(context);
  request.fetches = parts_;
}

void SummarySaverHook::after_run(RunContext& context, const RunValues& values) {
  const bool diverged = context.steps_run() == steps_before_;
  if (diverged || !is_fetching_) return;
  std::string summary =
      encode_summaries(parts_, [&values](size_t i) -> const Tensor& { return values[i]; });
  if (!summaries_) summary += context.computed_summary();
  if (loss_ && context.has_loss()) summary += scalar_summary("loss", context.watched(*loss_));
  writer_->add_summary(context.host(), context.global_step(), summary);
}

void SummarySaverHook::on_scalar(RunContext& context, const std::string& name, double value) {
  if (!summaries_)
    writer_->add_summary(context.host(), context.global_step(), scalar_summary(name, value));
}

void StepCounterHook::after_step(RunContext& context) {
  const auto steps =
      static_cast<double>(context.steps_run() - std::exchange(counted_, context.steps_run()));
  const double seconds = timer_.fire(context).value_or(0);
  if (seconds <= 0) return;
  if (writer_)
    writer_->add_summary(context.host(), context.global_step(),
                         scalar_summary("global_step/sec", steps / seconds));
  if (logs_) context.host().log(LogLevel::kInfo, text("global_step/sec: ", steps / seconds));
}

}  // namespace tenterhook
