#include "hooks/metric_watchers.h"

#include <algorithm>
#include <limits>

#include "core/convert.h"
#include "core/error.h"
#include "hooks/monitored_session.h"
#include "hooks/run_memory.h"
#include "hooks/same_model.h"

namespace tenterhook {

void MetricWatcher::begin(RunSetup& setup) {
  require(setup.mode == Mode::kTrain, "A hook that follows `", goal_.metric,
          "` works only in training.");
  best_score_ = -std::numeric_limits<double>::infinity();
  waited_ = 0;
  has_seen_ = false;
}

void MetricWatcher::on_scalar(RunContext& context, const std::string& name, double value) {
  if (name != goal_.metric) return;
  has_seen_ = true;
  const double score = goal_.maximize ? value : -value;
  if (score > best_score_ + goal_.min_delta) {
    best_score_ = score;
    waited_ = 0;
    on_better(context);
  } else {
    ++waited_;
    on_no_better(context);
  }
}

void MetricWatcher::after_evaluate(RunContext& context, const Metrics& metrics) {
  for (const auto& [name, value] : metrics) on_scalar(context, name, value);
}

void MetricWatcher::end(RunContext& context) {
  if (has_seen_ || context.steps_run() == 0) return;
  context.host().log(LogLevel::kWarning, text("A hook was waiting for `", goal_.metric,
                                              "`, which was never evaluated or logged."));
}

NamedTensors MetricWatcher::save_state() {
  if (!has_seen_) return {};
  return {{"best_score", Tensor::scalar(DType::kFloat64, best_score_)},
          {"waited", Tensor::scalar(DType::kInt64, static_cast<double>(waited_))}};
}

void MetricWatcher::restore_state(const NamedTensors& state) {
  has_seen_ = true;
  best_score_ = stored_number(state, "best_score");
  waited_ = convert<int64_t>(stored_number(state, "waited"));
}

void EarlyStoppingHook::begin(RunSetup& setup) {
  MetricWatcher::begin(setup);
  best_variables_.clear();
}

void EarlyStoppingHook::on_better(RunContext& context) {
  if (!restores_best_) return;
  NamedTensors weights = context.copy_weights();
  const auto is_finite = [](const auto& entry) { return entry.second.is_finite(); };
  if (std::all_of(weights.begin(), weights.end(), is_finite)) best_variables_ = std::move(weights);
}

void EarlyStoppingHook::on_no_better(RunContext& context) {
  if (waited_ >= patience_) context.request_stop("early stopping");
}

void EarlyStoppingHook::end(RunContext& context) {
  MetricWatcher::end(context);
  if (best_variables_.empty()) return;
  const int64_t step = restore_best(context.session());
  if (step == context.global_step()) return;
  context.host().log(LogLevel::kInfo, text("Restored the best weights, those of step ", step, "."));
}

// A run that diverged is not resumed, so this is the last chance.
void EarlyStoppingHook::on_error(RunContext& context) {
  if (context.stop_reason() == stop_reasons::kNanLoss && !best_variables_.empty())
    restore_best(context.session());
}

int64_t EarlyStoppingHook::restore_best(Session& session) const {
  for (const VariableDef& definition : session.graph()->variables()) {
    const auto best = best_variables_.find(definition.variable.name());
    if (best != best_variables_.end() && best->first != "global_step")
      session.assign(definition.variable, best->second);
  }
  // Restore the variables outside the graph, such as the forest.
  NamedTensors outside_graph;
  for (const auto& entry : best_variables_) {
    if (!session.graph()->lookup(entry.first)) outside_graph.insert(entry);
  }
  session.restore(outside_graph);
  const auto step = convert<int64_t>(stored_number(best_variables_, "global_step"));
  if (history_) history_->kept_step = step;
  return step;
}

NamedTensors EarlyStoppingHook::save_state() {
  NamedTensors state = MetricWatcher::save_state();
  add_under(state, "best/", best_variables_);
  return state;
}

void EarlyStoppingHook::restore_state(const NamedTensors& state) {
  MetricWatcher::restore_state(state);
  if (restores_best_) best_variables_ = entries_under(state, "best/");
}

std::string BestCheckpointHook::score_name() const {
  return text("tenterhook/best/", goal_.maximize ? "max/" : "min/", goal_.metric);
}

void BestCheckpointHook::after_create_session(RunContext& context) {
  directory_.check_newest(series_, [&](const std::string& prefix, const NamedTypes& stored) {
    check_same_model(context.session().variables().types(), stored, checkpoint_belongs(prefix));
  });
  try {
    const std::optional<Checkpoint> best = directory_.restore(context.host(), series_);
    if (!best || best->tensors.count(score_name()) == 0) return;
    best_score_ = std::max(best_score_, stored_number(best->tensors, score_name()));
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kDataLoss) throw;
    context.host().log(LogLevel::kWarning, error.what());
  }
}

void BestCheckpointHook::on_better(RunContext& context) {
  if (!context.session().variables().is_finite()) return;
  NamedTensors contents = context.checkpoint_contents(false);
  contents[score_name()] = Tensor::scalar(DType::kFloat64, best_score_);
  directory_.save(text(series_, "-", context.global_step()), contents, keep_);
}

void ReduceRateOnPlateauHook::begin(RunSetup& setup) {
  MetricWatcher::begin(setup);
  rates_.clear();
  std::optional<Value> rate = setup.graph.find("learning_rate");
  for (int next = 1; rate; rate = setup.graph.lookup(text("learning_rate_", next++))) {
    if (rate->is("Variable")) rates_.push_back(*rate);
  }
  require(!rates_.empty(),
          "Can't reduce a learning rate that follows a schedule, or that of an eager step.");
}

void ReduceRateOnPlateauHook::on_no_better(RunContext& context) {
  if (waited_ < options_.patience) return;
  waited_ = -options_.cooldown;
  for (const Value& variable : rates_) {
    const double rate = context.session().read(variable).at(0);
    const Tensor reduced =
        Tensor::scalar(variable.dtype(), std::max(rate * options_.factor, options_.min_rate));
    if (reduced.at(0) >= rate) continue;
    context.session().assign(variable, reduced);
    context.log_scalar(variable.node->name, reduced.at(0));
  }
}

}  // namespace tenterhook
