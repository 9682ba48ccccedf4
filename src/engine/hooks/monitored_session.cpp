#include "hooks/monitored_session.h"

#include <algorithm>
#include <exception>
#include <limits>
#include <utility>

#include "core/error.h"
#include "nn/replication.h"

namespace tenterhook {
namespace {

template <typename T>
void append(std::vector<T>& to, const std::vector<T>& from) {
  to.insert(to.end(), from.begin(), from.end());
}

}  // namespace

MonitoredSession::MonitoredSession(const std::shared_ptr<Graph>& graph, Step step,
                                   const Hooks& hooks, const SessionOptions& options, Host& host)
    : step_(std::move(step)), host_(host), pacer_(host) {
  set_up(*graph, hooks);
  graph->set_finalized(true);
  session_ = std::make_shared<Session>(graph, options);
}

MonitoredSession::MonitoredSession(std::shared_ptr<Session> session, Step step, const Hooks& hooks,
                                   Host& host)
    : step_(std::move(step)), host_(host), pacer_(host), session_(std::move(session)) {
  Graph& graph = *session_->graph();
  finality_.emplace(graph, false);
  set_up(graph, hooks);
  graph.set_finalized(true);
  if (diverged_) session_->assign(diverged_, Tensor::scalar(DType::kBool, 0));
}

void MonitoredSession::set_up(Graph& graph, const Hooks& hooks) {
  global_step_ = graph.global_step();
  if (step_.mode == Mode::kTrain) add_training_ops(graph);
  RunSetup setup{graph, step_.mode, step_.loss, {}};
  for (const auto& hook : hooks) {
    hooks_.push_back({hook});
    hook->begin(setup);
  }
  for (const Value& scalar : setup.watched) {
    require(scalar.shape().elements() == 1, "Can't watch `", scalar.name(), "`, which has shape ",
            scalar.shape(), ".");
  }
  watched_scalars_ = setup.watched;
  watched_.assign(setup.watched.size(), std::numeric_limits<double>::quiet_NaN());
  choose_standing_fetches(bool(step_.loss));
}

// A graph that is run again keeps these, and so its plans.
void MonitoredSession::add_training_ops(Graph& graph) {
  const NameScope scope(graph, "loop");
  const auto once = [&graph](const std::string& name, const auto& make) {
    if (!graph.lookup("loop/" + name)) graph.alias("loop/" + name, make());
    return graph.find("loop/" + name);
  };
  increment_ = once("increment", [&] {
    return graph.op("AssignAdd", {global_step_, graph.scalar(DType::kInt64, 1)});
  });
  Values losses = graph.collection(collections::kMinimizedLosses);
  if (step_.loss) losses.push_back(step_.loss);
  for (const Value& loss : losses) {
    diverged_ = once("diverged", [&] {
      return graph.variable("diverged", graph.scalar(DType::kBool, 0), VariableRole::kLocal);
    });
    guards_.emplace_back(loss, once("guard/" + loss.name(), [&] {
                           return graph.op(
                               "FlagNonFinite",
                               {diverged_, over_replicas(graph, graph.reshape(loss, {}))});
                         }));
  }
}

void MonitoredSession::choose_standing_fetches(bool has_loss) {
  has_loss_ = has_loss;
  standing_plan_.reset();
  divergence_flag_.reset();
  standing_fetches_ = step_.fetches;
  if (increment_) standing_fetches_.push_back(increment_);
  const size_t unguarded = standing_fetches_.size();
  for (const auto& [loss, guard] : guards_) {
    if (loss == step_.loss ? has_loss : depends_on(step_.fetches, loss))
      standing_fetches_.push_back(guard);
  }
  if (standing_fetches_.size() > unguarded) {
    divergence_flag_ = standing_fetches_.size();
    standing_fetches_.push_back(diverged_);
  }
  if (backlog_) standing_fetches_.push_back(global_step_);
  if (has_loss) append(standing_fetches_, watched_scalars_);
}

int64_t MonitoredSession::epoch() const {
  if (step_.source != nullptr) return step_.source->epoch();
  return step_.driver == nullptr ? 0 : step_.driver->epoch();
}

int64_t MonitoredSession::global_step() {
  return late_global_step_ ? *late_global_step_ : *session_->read(global_step_).data<int64_t>();
}

void MonitoredSession::request_stop(const std::string& reason) {
  require(!reason.empty(), "The reason for a stop can't be empty.");
  if (stop_reason_.empty()) stop_reason_ = reason;
}

void MonitoredSession::run(const StepCallback& on_step) {
  std::exception_ptr failure;
  try {
    start();
    if (step_.replicas != nullptr) {
      while (step_with_replicas()) {
      }
    } else if (session_->device()->accelerator() != nullptr && step_.source != nullptr &&
               !on_step) {
      backlog_.emplace(session_->device(), 1 + (has_loss_ ? watched_.size() : 0), host_);
      choose_standing_fetches(has_loss_);
    }
    while (stop_reason_.empty()) step(on_step);
    return finish();
  } catch (...) {
    failure = std::current_exception();
  }
  if (is_behind()) settle_backlog();
  for (const HookState& state : hooks_) state.hook->on_error(*this);
  if (can_record_progress_) {
    step_.memory->progress.clear();
    // After a divergence, resuming would only meet the same batch with the same weights.
    if (stop_reason_ != stop_reasons::kNanLoss) step_.memory->progress = progress();
  }
  std::rethrow_exception(failure);
}

void MonitoredSession::finish() {
  for (const HookState& state : hooks_) state.hook->before_end(*this);
  can_record_progress_ = false;
  if (step_.memory != nullptr) step_.memory->progress.clear();
  for (const HookState& state : hooks_) state.hook->end(*this);
  if (step_.replicas != nullptr) step_.replicas->finish();
  for (const HookState& state : hooks_) state.hook->after_end(*this);
}

void MonitoredSession::log_scalar(const std::string& name, double value) {
  for (const HookState& state : hooks_) state.hook->on_scalar(*this, name, value);
}

void MonitoredSession::report_evaluation(const Metrics& metrics) {
  for (const HookState& state : hooks_) state.hook->after_evaluate(*this, metrics);
}

void MonitoredSession::start() {
  if (step_.replicas != nullptr) step_.replicas->join(*session_, step_.batch_blocks);
  // Shuffles and dropout follow the global step, so a second train() does not repeat the first.
  first_random_counter_ = global_step();
  if (step_.memory != nullptr) resume();
  if (step_.source != nullptr) {
    rewind_source();
    batches_.emplace(*step_.source, session_->device());
    epochs_begun_ = step_.source->epoch();
  }
  for (const HookState& state : hooks_) state.hook->after_create_session(*this);
  if (resumed_position_ > 0) {
    for (const HookState& state : hooks_) state.hook->after_resume(*this);
    if (step_.counts_epochs) end_epoch();
  }
  for (HookState& state : hooks_) {
    state.due = state.hook->next_due(*this);
    state.check = state.hook->next_check(*this);
  }
  update_earliest_due();
}

void MonitoredSession::rewind_source() {
  step_.source->start(host_, session_->seed(), first_random_counter_ - resumed_position_);
  step_.source->skip(position());
}

void MonitoredSession::step_with(const Values& fetches, Feeds feeds, const StepCallback& on_step) {
  if (fetches != step_.fetches || steps_run_ == 0) {
    step_.fetches = fetches;
    choose_standing_fetches(step_.loss && depends_on(fetches, step_.loss));
  }
  step_feeds_ = std::move(feeds);
  step(on_step);
  session_->release_random_counter();
}

void MonitoredSession::step(const StepCallback& on_step) {
  pacer_.tick();
  if (!load_batch()) {
    if (catch_up()) request_stop(stop_reasons::kEndOfInput);
    return;
  }
  run_loaded_step(on_step);
}

/// Returns false once any replica has a reason to stop.
bool MonitoredSession::step_with_replicas() {
  pacer_.tick();
  if (stop_reason_.empty() && !load_batch()) request_stop(stop_reasons::kEndOfInput);
  stop_reason_ = step_.replicas->agree_on_step(stop_reason_);
  if (!stop_reason_.empty()) return false;
  run_loaded_step(nullptr);
  return true;
}

void MonitoredSession::run_loaded_step(const StepCallback& on_step) {
  // Only now, so that the batch was made while the accelerator worked.
  if (backlog_ && (backlog_->is_full() || has_prompt_hook_due()) && !catch_up()) return;
  session_->set_random_counter(first_random_counter_ + steps_run_);
  if (step_.counts_epochs) begin_epoch();
  if (backlog_ && !has_prompt_hook_due()) {
    run_ahead();
  } else if (!run_and_wait(on_step, is_due(earliest_due_, pacer_.now()))) {
    return;
  }
  if (run_checks() && step_.counts_epochs) end_epoch();
}

/// Returns false if the step did not complete.
bool MonitoredSession::run_and_wait(const StepCallback& on_step, bool hooks_are_due) {
  // Held here, because a hook's own runs could push the plan out of the session's cache.
  std::shared_ptr<Plan> extended_plan;
  try {
    if (hooks_are_due) ask_hooks();
    if (step_.driver != nullptr && !drive()) {
      request_stop(stop_reasons::kEndOfInput);
      return false;
    }
    extended_plan = run_plan(hooks_are_due);
  } catch (...) {
    if (step_.driver != nullptr) step_.driver->unload(*this);
    throw;
  }
  Plan& plan = extended_plan ? *extended_plan : *standing_plan_;

  const bool completed = record_step(plan);
  if (on_step) on_step({plan, 0, step_.fetches.size()}, batch_rows_);
  if (!completed) request_stop(stop_reasons::kNanLoss);
  if (hooks_are_due) deliver_values(plan);
  if (!completed) {
    for (const HookState& state : hooks_) state.hook->on_divergence(*this);
  }
  return completed;
}

/// Returns false at the end of the input.
bool MonitoredSession::drive() {
  using Outcome = StepDriver::Outcome;
  const Outcome outcome = step_.driver->compute(*this);
  if (outcome == Outcome::kComputedLoss || outcome == Outcome::kComputedNoLoss) {
    choose_standing_fetches(outcome == Outcome::kComputedLoss);
  }
  return outcome != Outcome::kEndOfInput;
}

void MonitoredSession::prepare_standing_plan() {
  if (standing_plan_ && standing_plan_inputs_ == session_->input_version()) return;
  standing_plan_ = session_->prepare(standing_fetches_, standing_fetches_.size(), {});
  standing_plan_inputs_ = session_->input_version();
}

/// Returns the plan, unless it is the standing one.
std::shared_ptr<Plan> MonitoredSession::run_plan(bool hooks_are_due) {
  std::shared_ptr<Plan> extended;
  const bool may_ask = hooks_are_due || !step_feeds_.empty();
  if (may_ask) collect_requests(hooks_are_due);
  if (may_ask && !request_.fetches.empty()) {
    extended = session_->prepare(request_.fetches, standing_fetches_.size(), request_.feeds);
  } else {
    prepare_standing_plan();
  }
  Plan& plan = extended ? *extended : *standing_plan_;
  const bool is_traced = may_ask && request_.trace;
  if (step_.replicas == nullptr) {
    execute(plan, is_traced);
  } else {
    step_.replicas->run_step({standing_fetches_, extended ? request_.feeds : step_feeds_,
                              first_random_counter_ + steps_run_},
                             [&] { execute(plan, is_traced); });
  }
  return extended;
}

void MonitoredSession::execute(Plan& plan, bool is_traced) {
  session_->execute(plan, is_traced || pacer_.steps_are_slow() ? &host_ : nullptr,
                    is_traced ? &trace_ : nullptr);
}

void MonitoredSession::begin_epoch() {
  if (epochs_begun_ == epoch()) return;
  epochs_begun_ = epoch();
  for (const HookState& state : hooks_) state.hook->before_epoch(*this);
}

// A failure in a hook leaves the epoch open, for a resumed run to end.
void MonitoredSession::end_epoch() {
  if (!step_.source->ends_epoch() || epochs_completed_ == epoch() || !catch_up()) return;
  for (const HookState& state : hooks_) state.hook->after_epoch(*this);
  epochs_completed_ = epoch();
}

bool MonitoredSession::load_batch() {
  if (step_.driver != nullptr) return step_.driver->load(*this, step_.fetches, step_feeds_);
  if (step_.source == nullptr) return true;
  const int64_t rows = batches_->next();
  if (rows == 0) return false;
  const int64_t revision = step_.source->revision();
  if (rows == batch_rows_ && revision == batch_revision_) return true;
  batch_revision_ = revision;
  batch_rows_ = rows;
  for (size_t i = 0; i < step_.batch_blocks.size(); ++i) {
    session_->attach(step_.batch_blocks[i], first_rows(batches_->blocks()[i], rows));
  }
  return true;
}

bool MonitoredSession::is_due(const Due& due, double now) const {
  return steps_run_ >= due.steps_run || now >= due.time;
}

void MonitoredSession::ask_hooks() {
  for (HookState& state : hooks_) {
    state.is_active = is_due(state.due, pacer_.now());
    if (!state.is_active) continue;
    state.request.fetches.clear();
    state.request.feeds.clear();
    state.request.trace = false;
    state.hook->before_run(*this, state.request);
  }
}

/// Leaves in `request_` the standing fetches and then the hooks', or no fetches if the standing
/// plan will do.
void MonitoredSession::collect_requests(bool hooks_are_due) {
  request_.fetches.clear();
  request_.feeds = step_feeds_;
  request_.trace = false;
  if (!step_feeds_.empty()) append(request_.fetches, standing_fetches_);
  for (const HookState& state : hooks_) {
    if (!hooks_are_due || !state.is_active) continue;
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
  for (size_t i = 0; has_loss_ && i < watched_.size(); ++i)
    watched_[i] = plan.result(first + i).at(0);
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

/// Returns false if an earlier step turns out to have failed.
bool MonitoredSession::run_checks() {
  const double now = pacer_.recent_time();
  if (!is_due(earliest_check_, now)) return true;
  if (!catch_up()) return false;
  for (HookState& state : hooks_) {
    if (!is_due(state.check, now)) continue;
    state.hook->after_step(*this);
    state.check = state.hook->next_check(*this);
  }
  update_earliest_due();
  return true;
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
