#pragma once

#include <memory>

#include "distribute/mirrors.h"
#include "estimator/estimator.h"
#include "placement/device_chooser.h"
#include "r-calls.h"
#include "r-input.h"
#include "weights.h"

namespace tenterhook {

/// Owns what a Job refers to, and marks the weights as in use meanwhile. `run` is the list that R's
/// prepare_run() makes, which the caller keeps from the collector.
class Run {
 public:
  explicit Run(SEXP run);
  ~Run() { --weights_.runs; }
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;

  /// Call it once.
  Job job();
  /// Null unless the run is one rank's part of a job.
  Ranks* ranks() const { return ranks_.get(); }

 private:
  Workload workload(const Graph& graph) const;
  std::unique_ptr<Mirrors> make_mirrors(const std::shared_ptr<Device>& own, const Workload& work);

  SEXP run_;
  BatchHandle batch_;
  std::unique_ptr<Source> source_;
  std::unique_ptr<Ranks> ranks_;
  std::unique_ptr<Mirrors> mirrors_;
  WeightsHandle& weights_;
  RHost host_;
};

struct GroupHandle {
  static constexpr const char* kName = "job";
  std::shared_ptr<Group> group;
};

}  // namespace tenterhook
