#include "hooks/checkpoint_saver.h"

#include <algorithm>

#include "core/error.h"
#include "hooks/monitored_session.h"
#include "hooks/same_model.h"

namespace tenterhook {

void CheckpointSaverHook::begin(RunSetup& setup) {
  require(setup.mode == Mode::kTrain, "Only training can save checkpoints.");
  announced_step_.reset();
  for (const CheckpointListener& listener : options_.listeners) {
    if (listener.begin) listener.begin();
  }
}

void CheckpointSaverHook::after_create_session(RunContext& context) {
  if (!options_.model_may_grow) {
    directory_.check_newest(
        options_.base_name, [&](const std::string& prefix, const NamedTypes& stored) {
          check_same_model(*context.session().graph(), stored, checkpoint_belongs(prefix));
        });
  }
  timer_.fire(context);
  next_spared_time_ = context.host().now() + options_.retention.spare_every_seconds;
  save(context, true, !options_.start_is_saved);
}

Due CheckpointSaverHook::next_check(RunContext& context) {
  Due due = timer_.next_due(context);
  if (directory_.is_claimed()) due.time = std::min(due.time, next_renewal_time_);
  return due;
}

// A run that is stopping is about to be saved as finished. Saved as resumable, it would go on.
void CheckpointSaverHook::after_step(RunContext& context) {
  constexpr double kSecondsBetweenRenewals = 1;
  if (directory_.is_claimed()) {
    const double now = context.host().now();
    directory_.renew_claim();
    next_renewal_time_ = now + kSecondsBetweenRenewals;
    if (!timer_.next_due(context).has_come(context.steps_run(), now)) return;
  }
  timer_.fire(context);
  if (context.stop_reason().empty() && save(context, true, true)) {
    context.request_stop("requested by a checkpoint listener");
  }
}

void CheckpointSaverHook::after_end(RunContext& context) {
  const int64_t step = context.global_step();
  if (announced_step_ != step) {
    save(context, false, true);
  } else if (context.session().variables().is_finite()) {
    write(context, false);
  }
  directory_.tidy_list();
  for (const CheckpointListener& listener : options_.listeners) {
    if (listener.end) listener.end(step);
  }
}

// A job's processes end with its error, and would take with them the weights that are in memory.
void CheckpointSaverHook::on_error(RunContext& context) {
  if (!context.has_other_ranks() || !announced_step_) return;
  try {
    if (!context.session().variables().is_finite()) return;
    write(context, context.stop_reason() != stop_reasons::kNanLoss);
  } catch (const Error&) {
    // The last checkpoint stands, and the first error is the one to report.
  }
}

bool CheckpointSaverHook::save(RunContext& context, bool resumable, bool writes) {
  if (!context.session().variables().is_finite()) return false;
  const int64_t step = context.global_step();
  for (const CheckpointListener& listener : options_.listeners) {
    if (listener.before_save) listener.before_save(step);
  }
  if (writes) write(context, resumable);
  announced_step_ = step;
  bool stops = false;
  for (const CheckpointListener& listener : options_.listeners) {
    if (listener.after_save && listener.after_save(step)) stops = true;
  }
  return stops;
}

void CheckpointSaverHook::write(RunContext& context, bool resumable) {
  const std::string name = text(options_.base_name, "-", context.global_step());
  save_times_[name] = context.host().now();
  directory_.save(name, context.checkpoint_contents(resumable), options_.retention.keep,
                  [this](const std::string& old) {
                    const auto saved = save_times_.extract(old);
                    if (!saved || saved.mapped() < next_spared_time_) return false;
                    next_spared_time_ += options_.retention.spare_every_seconds;
                    return true;
                  });
}

}  // namespace tenterhook
