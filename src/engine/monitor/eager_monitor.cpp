#include "monitor/eager_monitor.h"

#include <utility>

#include "core/error.h"
#include "hooks/same_model.h"
#include "hooks/summaries.h"

namespace tenterhook {
namespace {

/// Sets the context's observer until it is destroyed.
class Observing {
 public:
  Observing(EagerContext& context, EagerObserver* observer)
      : context_(context), outer_(std::exchange(context.observer, observer)) {}
  ~Observing() { context_.observer = outer_; }
  Observing(const Observing&) = delete;
  Observing& operator=(const Observing&) = delete;

 private:
  EagerContext& context_;
  EagerObserver* outer_;
};

}  // namespace

EagerMonitor::EagerMonitor(std::shared_ptr<EagerGraph> eager, uint64_t seed)
    : eager_(std::move(eager)) {
  const std::shared_ptr<Device> device = eager_->context().device();
  const auto store = std::make_shared<VariableStore>();
  eager_step_ =
      eager_->variable("global_step", eager_->scalar(DType::kInt64, 0), VariableRole::kLocal);
  eager_->lend(eager_step_, *store, "global_step");
  graph_ = std::make_shared<MirrorGraph>(eager_, store);
  SessionOptions options{device, store, seed};
  options.supply = [graph = graph_.get()](const Values& fetches, const Feeds& feeds) {
    return graph->supply(fetches, feeds);
  };
  session_ = std::make_shared<Session>(graph_, options);
}

// The store holds just the variables that have been adopted or restored; others may yet come.
void EagerMonitor::check_can_restore(const NamedTensors& variables, const std::string& prefix) {
  NamedTypes ours = types_of(variables);
  NamedTypes stored = ours;
  for (const auto& [name, type] : session_->variables().types()) {
    ours[name] = type;
    stored.emplace(name, type);
  }
  check_same_model(ours, stored, checkpoint_belongs(prefix));
}

void EagerMonitor::follow(const std::shared_ptr<Iterator>& iterator, Host& host) {
  iterators_.follow(iterator, host);
  first_places_.emplace(iterator, iterator->place());
}

bool EagerMonitor::load(RunContext& /*context*/, const Values& /*fetches*/,
                        const Feeds& /*feeds*/) {
  first_places_.clear();
  has_written_ = false;
  return true;
}

void EagerMonitor::unload(RunContext& context) {
  if (has_written_) return;
  for (const auto& [iterator, place] : first_places_) iterator->move_to(place, context.host());
}

void EagerMonitor::on_use(const Value& variable, bool writes) {
  graph_->adopt(variable);
  has_written_ = has_written_ || (writes && variable.node->eager->role != VariableRole::kLocal);
}

StepDriver::Outcome EagerMonitor::compute(RunContext& context) {
  step_ = context.global_step();
  loss_ = {};
  summaries_.clear();
  draws_.clear();
  eager_->context().global_step = eager_step_;
  graph_->begin_step();
  std::optional<std::map<std::string, Value>> named;
  {
    const Observing observing(eager_->context(), this);
    named = body_();
  }
  if (!named) return Outcome::kEndOfInput;
  for (const auto& [name, value] : *named) graph_->set_value(name, value);
  if (named->count("loss") > 0) note_loss(named->at("loss"), true);
  if (loss_) graph_->set_value("loss", loss_);
  graph_->end_step();
  return loss_ ? Outcome::kComputedLoss : Outcome::kComputedNoLoss;
}

void EagerMonitor::note_loss(const Value& loss, bool takes_precedence) {
  require(loss.shape().elements() == 1, "A step's `loss` must be one number, not ", loss.type(),
          ".");
  const bool replaces = !loss_ || !eager_->read(loss).is_finite() ||
                        (takes_precedence && eager_->read(loss_).is_finite());
  if (replaces)
    loss_ =
        eager_->reshape(is_float(loss.dtype()) ? loss : eager_->cast(loss, DType::kFloat32), {});
}

std::string EagerMonitor::computed_summary() {
  Tensor value;
  return encode_summaries(
      summaries_, [&](size_t i) -> const Tensor& { return value = eager_->read(summaries_[i]); });
}

// Such a step would train each variable once, and the checkpoints would grow without end.
void EagerMonitor::on_new_variable(const Value& variable) {
  constexpr int kSuspectSteps = 3;
  Streak& streak = new_variables_[variable.name()];
  if (streak.last_step != step_)
    streak.steps = streak.last_step == step_ - 1 ? streak.steps + 1 : 1;
  streak.last_step = step_;
  require(
      streak.steps < kSuspectSteps, "Every step makes a new variable `", variable.name(),
      "`.\nMake variables once, outside the step. For a layer, call layer_dense() there without "
      "`x`, and use the function that it returns.");
}

void EagerMonitor::on_collect(const std::string& key, const Value& value) {
  if (key == collections::kSummaries) summaries_.push_back(value);
  if (key == collections::kMinimizedLosses) note_loss(value, false);
}

EagerObserver::Stream EagerMonitor::next_stream(const std::string& name) {
  return {session_->seed(), step_, draws_[name]++};
}

}  // namespace tenterhook
