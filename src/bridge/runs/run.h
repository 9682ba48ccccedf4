#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "distribute/mirrors.h"
#include "estimator/estimator.h"
#include "placement/device_chooser.h"
#include "bridge/values/r-calls.h"
#include "bridge/runs/r-input.h"
#include "bridge/runs/weights.h"

namespace tenterhook {

/// Owns what a ModelRun refers to, and marks the weights as in use meanwhile. `run` is the list
/// that R's new_run() makes.
class Run {
 public:
  explicit Run(SEXP run);
  ~Run() { --weights_.runs; }
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;

  /// Call it once.
  ModelRun model_run();
  /// Null unless the run is one rank's part of a job.
  Ranks* ranks() const { return ranks_.get(); }

 private:
  Workload workload(const Graph& graph) const;
  std::unique_ptr<Mirrors> make_mirrors(const std::shared_ptr<Device>& own, const Workload& work);

  /// This is destroyed last, because the other members point into it.
  RObject run_;
  BatchHandle batch_;
  std::unique_ptr<Source> source_;
  std::unique_ptr<Ranks> ranks_;
  std::unique_ptr<Mirrors> mirrors_;
  WeightsHandle& weights_;
  RHost r_host_;
  /// A member of an ensemble runs on any thread, and so must not call R.
  struct SilentHost final : Host {
    void log(LogLevel /*level*/, const std::string& /*message*/) override {}
  } silent_host_;
  Host& host_;
};

/// An evaluation or a prediction, which R keeps open from one call to the next.
struct OpenVerb {
  explicit OpenVerb(SEXP description);

  Run run;
  /// A stream's number of rows is unknown.
  std::optional<int64_t> rows;
  std::unique_ptr<Evaluation> evaluation;
  std::unique_ptr<PredictionLoop> prediction;
};

struct VerbHandle {
  static constexpr const char* kName = "stream of predictions";
  std::unique_ptr<OpenVerb> open;
};

/// What a model leaves in its spec if its steps need a driver. The function is given R's run.
struct DriverHandle {
  static constexpr const char* kName = "step driver";
  std::function<std::shared_ptr<StepDriver>(SEXP run)> make;
};

struct GroupHandle {
  static constexpr const char* kName = "job";
  std::shared_ptr<Group> group;
};

}  // namespace tenterhook
