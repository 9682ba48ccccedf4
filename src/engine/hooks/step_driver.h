#pragma once

#include <string>

#include "hooks/hook.h"

namespace tenterhook {

/// The part of a step that is neither a source's batch nor a plan: iterators, eager code, or trees.
/// At each point of a run, the driver is called before the hooks.
class StepDriver {
 public:
  enum class Outcome { kLeftToPlan, kEndOfInput, kComputedLoss, kComputedNoLoss };

  virtual ~StepDriver() = default;

  /// The session exists, and the run is about to take its first step.
  virtual void start(RunContext& /*context*/) {}
  /// Loads what `fetches` read and neither `feeds` nor the source's batch give. Returns false at
  /// the end of the input.
  virtual bool load(RunContext& /*context*/, const Values& /*fetches*/, const Feeds& /*feeds*/) {
    return true;
  }
  /// The step failed before it changed anything, so its batches are still to come.
  virtual void unload(RunContext& /*context*/) {}
  /// Called between the hooks' before_run() and the plan.
  virtual Outcome compute(RunContext& /*context*/) { return Outcome::kLeftToPlan; }
  /// The plan has run, and its loss was finite.
  virtual void complete(RunContext& /*context*/) {}
  /// Every hook's end() has returned.
  virtual void finish() {}

  /// The summaries that compute() made, encoded.
  virtual std::string computed_summary() { return {}; }
  /// The pass over the driver's own input, from 1; 0 if there is none.
  virtual int64_t epoch() const { return 0; }
  /// Where its iterators stand, for a checkpoint.
  virtual NamedTensors places(bool /*resumable*/) { return {}; }
  /// Whether steps only add to the end of a variable, so that an earlier state of the model can be
  /// restored without it.
  virtual bool only_appends_to(const std::string& /*variable*/) const { return false; }
};

}  // namespace tenterhook
