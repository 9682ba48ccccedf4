#include "hooks/monitored_session.h"

#include <algorithm>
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
  hooks_.begin(hooks, setup);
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
  try {
    start();
    if (step_.replicas != nullptr) {
      while (step_with_replicas(on_step)) {
      }
    } else if (session_->device()->accelerator() != nullptr && step_.source != nullptr &&
               !on_step) {
      backlog_.emplace(session_->device(), 1 + (has_loss_ ? watched_.size() : 0), host_);
      choose_standing_fetches(has_loss_);
    }
    while (stop_reason_.empty()) step(on_step);
    finish();
  } catch (...) {
    abandon();
    throw;
  }
}

void MonitoredSession::abandon() {
  if (is_behind()) settle_backlog();
  hooks_.notify(&Hook::on_error);
  if (can_record_progress_) {
    step_.memory->progress.clear();
    // After a divergence, resuming would only meet the same batch with the same weights.
    if (stop_reason_ != stop_reasons::kNanLoss) step_.memory->progress = progress();
  }
}

void MonitoredSession::finish() {
  hooks_.notify(&Hook::before_end);
  can_record_progress_ = false;
  if (step_.memory != nullptr) step_.memory->progress.clear();
  hooks_.notify(&Hook::end);
  if (step_.replicas != nullptr) step_.replicas->finish();
  if (step_.driver != nullptr) step_.driver->finish();
  hooks_.notify(&Hook::after_end);
}

void MonitoredSession::log_scalar(const std::string& name, double value) {
  hooks_.for_each([&](Hook& hook) { hook.on_scalar(*this, name, value); });
}

void MonitoredSession::report_evaluation(const Metrics& metrics) {
  hooks_.for_each([&](Hook& hook) { hook.after_evaluate(*this, metrics); });
}

void MonitoredSession::start() {
  const bool is_first = !std::exchange(has_started_, true);
  steps_run_ = 0;
  stop_reason_.clear();
  if (step_.replicas != nullptr && is_first) step_.replicas->join(*session_, step_.batch_blocks);
  reset_local_variables();
  session_->refresh_own_copies();
  // Shuffles and dropout follow the global step, so a second train() does not repeat the first.
  first_random_counter_ = global_step();
  if (step_.memory != nullptr) resume();
  if (step_.source != nullptr) {
    rewind_source();
    if (is_first) batches_.emplace(*step_.source, session_->device());
    epochs_begun_ = step_.source->epoch();
  }
  if (step_.driver != nullptr) step_.driver->start(*this);
  hooks_.notify(&Hook::after_create_session);
  if (resumed_position_ > 0) {
    hooks_.notify(&Hook::after_resume);
    if (step_.counts_epochs) end_epoch();
  }
  hooks_.schedule();
}

// The first run notes the values that the local variables start with, and later runs restore them.
void MonitoredSession::reset_local_variables() {
  for (const Value& local : session_->graph()->collection(collections::kLocalVariables)) {
    Tensor& initial = initial_locals_[local.name()];
    if (initial) {
      session_->assign(local, initial);
    } else {
      initial = session_->read(local).clone();
    }
  }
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
    if (wait_for_steps()) request_stop(stop_reasons::kEndOfInput);
    return;
  }
  run_loaded_step(on_step);
}

/// Returns false once any replica has a reason to stop.
bool MonitoredSession::step_with_replicas(const StepCallback& on_step) {
  pacer_.tick();
  if (stop_reason_.empty() && !load_batch()) request_stop(stop_reasons::kEndOfInput);
  stop_reason_ = step_.replicas->agree_on_step(stop_reason_);
  if (!stop_reason_.empty()) return false;
  run_loaded_step(on_step);
  return true;
}

void MonitoredSession::run_loaded_step(const StepCallback& on_step) {
  // Only now, so that the batch was made while the accelerator worked.
  if (backlog_ && (backlog_->is_full() || has_prompt_hook_due()) && !wait_for_steps()) return;
  session_->set_random_counter(first_random_counter_ + steps_run_);
  if (step_.counts_epochs) begin_epoch();
  if (backlog_ && !has_prompt_hook_due()) {
    run_ahead();
  } else if (!run_and_wait(on_step, hooks_.any_due(steps_run_, pacer_.now()))) {
    return;
  }
  if (run_checks() && step_.counts_epochs) end_epoch();
}

/// Returns false if the step did not complete.
bool MonitoredSession::run_and_wait(const StepCallback& on_step, bool hooks_are_due) {
  // Held here, because a hook's own runs could push the plan out of the session's cache.
  std::shared_ptr<Plan> extended_plan;
  try {
    request_.clear();
    append(request_.feeds, step_feeds_);
    if (hooks_are_due) hooks_.before_run(steps_run_, pacer_.now(), request_);
    if (step_.driver != nullptr && !drive()) {
      request_stop(stop_reasons::kEndOfInput);
      return false;
    }
    extended_plan = run_plan();
  } catch (...) {
    if (step_.driver != nullptr) step_.driver->unload(*this);
    throw;
  }
  Plan& plan = extended_plan ? *extended_plan : *standing_plan_;

  const bool completed = record_step(plan);
  if (on_step) on_step({plan, 0, step_.fetches.size()}, batch_rows_);
  if (!completed) request_stop(stop_reasons::kNanLoss);
  if (completed && step_.driver != nullptr) {
    step_.driver->complete(*this);
    if (step_.replicas != nullptr) step_.replicas->note_common_changes();
  }
  if (hooks_are_due) hooks_.after_run(plan, standing_fetches_.size(), trace_);
  if (!completed) hooks_.notify(&Hook::on_divergence);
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
std::shared_ptr<Plan> MonitoredSession::run_plan() {
  std::shared_ptr<Plan> extended;
  if (request_.fetches.empty() && request_.feeds.empty()) {
    prepare_standing_plan();
  } else {
    Values& fetches = request_.fetches;
    fetches.insert(fetches.begin(), standing_fetches_.begin(), standing_fetches_.end());
    extended = session_->prepare(fetches, standing_fetches_.size(), request_.feeds);
  }
  Plan& plan = extended ? *extended : *standing_plan_;
  if (step_.replicas == nullptr) {
    execute(plan);
  } else {
    step_.replicas->run_step(
        {standing_fetches_, request_.feeds, first_random_counter_ + steps_run_},
        [&] { execute(plan); });
  }
  return extended;
}

void MonitoredSession::execute(Plan& plan) {
  session_->execute(plan, request_.trace || pacer_.steps_are_slow() ? &host_ : nullptr,
                    request_.trace ? &trace_ : nullptr);
}

void MonitoredSession::begin_epoch() {
  if (epochs_begun_ == epoch()) return;
  epochs_begun_ = epoch();
  hooks_.notify(&Hook::before_epoch);
}

// A failure in a hook leaves the epoch open, for a resumed run to end.
void MonitoredSession::end_epoch() {
  if (!step_.source->ends_epoch() || epochs_completed_ == epoch() || !wait_for_steps()) return;
  hooks_.notify(&Hook::after_epoch);
  epochs_completed_ = epoch();
}

bool MonitoredSession::load_batch() {
  return (step_.source == nullptr || load_from_source()) &&
         (step_.driver == nullptr || step_.driver->load(*this, step_.fetches, step_feeds_));
}

bool MonitoredSession::load_from_source() {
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

/// Returns false if the step diverged.
bool MonitoredSession::record_step(Plan& plan) {
  if (divergence_flag_ && *plan.result(*divergence_flag_).data<uint8_t>() != 0) return false;
  const size_t first = standing_fetches_.size() - watched_.size();
  for (size_t i = 0; has_loss_ && i < watched_.size(); ++i)
    watched_[i] = plan.result(first + i).at(0);
  ++steps_run_;
  return true;
}

/// Returns false if an earlier step turns out to have failed.
bool MonitoredSession::run_checks() {
  const double now = pacer_.recent_time();
  if (!hooks_.any_check_due(steps_run_, now)) return true;
  if (!wait_for_steps()) return false;
  hooks_.after_step(steps_run_, now);
  return true;
}

}  // namespace tenterhook
