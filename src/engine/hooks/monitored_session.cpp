#include "hooks/monitored_session.h"

#include <algorithm>
#include <exception>
#include <utility>

#include "core/error.h"

namespace tenterhook {
namespace {

template <typename T>
void append(std::vector<T>& to, const std::vector<T>& from) {
  to.insert(to.end(), from.begin(), from.end());
}

}  // namespace

MonitoredSession::MonitoredSession(const std::shared_ptr<Graph>& graph, Step step,
                                   const Hooks& hooks, const SessionOptions& options, Host& host)
    : step_(std::move(step)),
      host_(host),
      pacer_(host),
      seed_(options.seed),
      global_step_(graph->global_step()),
      standing_fetches_(step_.fetches) {
  if (step_.mode == Mode::kTrain) add_training_ops(*graph);
  RunSetup setup{*graph, step_.mode, step_.loss, {}};
  for (const auto& hook : hooks) {
    hooks_.push_back({hook});
    hook->begin(setup);
  }
  for (const Value& scalar : setup.watched) {
    require(scalar.shape().elements() == 1, "Can't watch `", scalar.name(), "`, which has shape ",
            scalar.shape(), ".");
  }
  append(standing_fetches_, setup.watched);
  watched_.resize(setup.watched.size());
  graph->finalize();
  session_.emplace(graph, options);
}

void MonitoredSession::add_training_ops(Graph& graph) {
  const NameScope scope(graph, "loop");
  const Value increment = graph.op("AssignAdd", {global_step_, graph.scalar(DType::kInt64, 1)});
  if (!step_.loss) {
    standing_fetches_.push_back(increment);
    return;
  }
  const Value flag =
      graph.variable("diverged", graph.scalar(DType::kBool, 0), VariableRole::kLocal);
  standing_fetches_.push_back(
      graph.group({graph.op("FlagNonFinite", {flag, step_.loss}), increment}));
  divergence_flag_ = standing_fetches_.size();
  standing_fetches_.push_back(flag);
}

int64_t MonitoredSession::global_step() { return *session_->read(global_step_).data<int64_t>(); }

void MonitoredSession::request_stop(const std::string& reason) {
  require(!reason.empty(), "The reason for a stop can't be empty.");
  if (stop_reason_.empty()) stop_reason_ = reason;
}

void MonitoredSession::run(const StepCallback& on_step) {
  std::exception_ptr failure;
  try {
    start();
    while (stop_reason_.empty()) step(on_step);
    for (const HookState& state : hooks_) state.hook->before_end(*this);
    can_record_progress_ = false;
    if (step_.memory != nullptr) step_.memory->progress.clear();
    for (const HookState& state : hooks_) state.hook->end(*this);
    for (const HookState& state : hooks_) state.hook->after_end(*this);
    return;
  } catch (...) {
    failure = std::current_exception();
  }
  for (const HookState& state : hooks_) state.hook->on_error(*this);
  if (can_record_progress_) {
    step_.memory->progress.clear();
    // After a divergence, resuming would only meet the same batch with the same weights.
    if (stop_reason_ != stop_reasons::kNanLoss) step_.memory->progress = progress();
  }
  std::rethrow_exception(failure);
}

void MonitoredSession::log_scalar(const std::string& name, double value) {
  for (const HookState& state : hooks_) state.hook->on_scalar(*this, name, value);
}

void MonitoredSession::report_evaluation(const Metrics& metrics) {
  for (const HookState& state : hooks_) state.hook->after_evaluate(*this, metrics);
}

void MonitoredSession::start() {
  // Shuffles and dropout follow the global step, so a second train() does not repeat the first.
  first_random_counter_ = global_step();
  if (step_.memory != nullptr) resume();
  if (step_.source != nullptr) {
    step_.source->start(host_, seed_, first_random_counter_ - resumed_position_);
    step_.source->skip(resumed_position_);
  }
  for (const HookState& state : hooks_) state.hook->after_create_session(*this);
  if (resumed_position_ > 0) {
    for (const HookState& state : hooks_) state.hook->after_resume(*this);
  }
  for (HookState& state : hooks_) {
    state.due = state.hook->next_due(*this);
    state.check = state.hook->next_check(*this);
  }
  update_earliest_due();
}

void MonitoredSession::step(const StepCallback& on_step) {
  pacer_.tick();
  if (!load_batch()) {
    request_stop(stop_reasons::kEndOfInput);
    return;
  }
  session_->set_random_counter(first_random_counter_ + steps_run_);
  const bool hooks_are_due = is_due(earliest_due_, pacer_.now());
  if (hooks_are_due) collect_requests();

  // Held here, because a hook's own runs could push the plan out of the session's cache.
  std::shared_ptr<Plan> extended_plan;
  if (hooks_are_due && (!request_.fetches.empty() || !request_.feeds.empty())) {
    extended_plan = session_->prepare(request_.fetches, standing_fetches_.size(), request_.feeds);
  } else if (!standing_plan_) {
    standing_plan_ = session_->prepare(standing_fetches_, standing_fetches_.size(), {});
  }
  Plan& plan = extended_plan ? *extended_plan : *standing_plan_;
  if (hooks_are_due && request_.trace) {
    session_->execute(plan, &host_, &trace_);
  } else {
    session_->execute(plan, pacer_.steps_are_slow() ? &host_ : nullptr);
  }

  const bool completed = record_step(plan);
  if (on_step) on_step({plan, 0, step_.fetches.size()}, batch_rows_);
  if (!completed) request_stop(stop_reasons::kNanLoss);
  if (hooks_are_due) deliver_values(plan);
  if (completed) return run_checks();
  for (const HookState& state : hooks_) state.hook->on_divergence(*this);
}

bool MonitoredSession::load_batch() {
  if (step_.source == nullptr) return true;
  const int64_t rows = step_.source->next();
  if (rows == 0) return false;
  if (rows == batch_rows_) return true;
  batch_rows_ = rows;
  standing_plan_.reset();
  for (size_t i = 0; i < step_.batch_blocks.size(); ++i) {
    const Tensor& block = step_.source->blocks()[i];
    session_->attach(step_.batch_blocks[i],
                     block.view(block.type().with_shape({rows, block.shape()[1]})));
  }
  return true;
}

bool MonitoredSession::is_due(const Due& due, double now) const {
  return steps_run_ >= due.steps_run || now >= due.time;
}

/// Leaves in `request_` the standing fetches and then the hooks', or nothing if no hook wants any.
void MonitoredSession::collect_requests() {
  request_.fetches.clear();
  request_.feeds.clear();
  request_.trace = false;
  for (HookState& state : hooks_) {
    state.is_active = is_due(state.due, pacer_.now());
    if (!state.is_active) continue;
    state.request.fetches.clear();
    state.request.feeds.clear();
    state.request.trace = false;
    state.hook->before_run(*this, state.request);
    request_.trace = request_.trace || state.request.trace;
    if (state.request.fetches.empty() && state.request.feeds.empty()) continue;
    if (request_.fetches.empty()) append(request_.fetches, standing_fetches_);
    append(request_.fetches, state.request.fetches);
    append(request_.feeds, state.request.feeds);
  }
}

/// Returns false if the step diverged.
bool MonitoredSession::record_step(Plan& plan) {
  if (divergence_flag_ && *plan.result(*divergence_flag_).data<uint8_t>() != 0) return false;
  const size_t first = standing_fetches_.size() - watched_.size();
  for (size_t i = 0; i < watched_.size(); ++i) watched_[i] = plan.result(first + i).at(0);
  ++steps_run_;
  return true;
}

void MonitoredSession::deliver_values(Plan& plan) {
  size_t first = standing_fetches_.size();
  for (HookState& state : hooks_) {
    if (!state.is_active) continue;
    const size_t count = state.request.fetches.size();
    state.hook->after_run(*this, {plan, first, count, state.request.trace ? &trace_ : nullptr});
    state.due = state.hook->next_due(*this);
    first += count;
  }
  update_earliest_due();
}

void MonitoredSession::run_checks() {
  const double now = pacer_.recent_time();
  if (!is_due(earliest_check_, now)) return;
  for (HookState& state : hooks_) {
    if (!is_due(state.check, now)) continue;
    state.hook->after_step(*this);
    state.check = state.hook->next_check(*this);
  }
  update_earliest_due();
}

void MonitoredSession::update_earliest_due() {
  const auto earlier = [](const Due& a, const Due& b) {
    return Due{std::min(a.steps_run, b.steps_run), std::min(a.time, b.time)};
  };
  earliest_due_ = earliest_check_ = Due::never();
  for (const HookState& state : hooks_) {
    earliest_due_ = earlier(earliest_due_, state.due);
    earliest_check_ = earlier(earliest_check_, state.check);
  }
}

}  // namespace tenterhook
