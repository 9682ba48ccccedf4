#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "hooks/step_timer.h"
#include "io/checkpoint_directory.h"

namespace tenterhook {

/// Is told of each save. Any function may be empty.
struct CheckpointListener {
  std::function<void()> begin;
  std::function<void(int64_t step)> before_save;
  /// Returning true stops the run, except at its first save.
  std::function<bool(int64_t step)> after_save;
  std::function<void(int64_t step)> end;
};

struct Retention {
  /// How many of the newest checkpoints stay; 0 for all.
  size_t keep = 5;
  /// Of those that would go, one stays on disk for each such period of the run.
  double spare_every_seconds = Due::kNeverTime;
};

/// Saves when a run starts, on a timer, and after every hook's end(). Saving is synchronous.
/// Weights that are not finite are never saved, and another model's checkpoints never displaced.
/// The run fails within about a second if another takes over its directory.
class CheckpointSaverHook final : public BetweenStepsHook {
 public:
  struct Options {
    std::string base_name = "model.ckpt";
    Retention retention = {};
    std::vector<CheckpointListener> listeners = {};
    /// Set if the directory is known to hold the weights that the run starts from.
    bool start_is_saved = false;
    /// Set if steps may add variables, so that the model can't be compared with a checkpoint.
    bool model_may_grow = false;
  };

  CheckpointSaverHook(CheckpointDirectory directory, StepTimer timer, Options options)
      : directory_(std::move(directory)), timer_(timer), options_(std::move(options)) {}

  void begin(RunSetup& setup) override;
  void after_create_session(RunContext& context) override;
  Due next_check(RunContext& context) override;
  void after_step(RunContext& context) override;
  void after_end(RunContext& context) override;
  void on_error(RunContext& context) override;

 private:
  /// Returns whether a listener asked to stop.
  bool save(RunContext& context, bool resumable, bool writes);
  void write(RunContext& context, bool resumable);

  CheckpointDirectory directory_;
  StepTimer timer_;
  Options options_;
  std::optional<int64_t> announced_step_;
  std::map<std::string, double> save_times_;
  double next_spared_time_ = 0;
  double next_renewal_time_ = 0;
};

}  // namespace tenterhook
