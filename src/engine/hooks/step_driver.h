#pragma once

#include <string>

#include "hooks/hook.h"

namespace tenterhook {

/// The part of a step that is neither a source's batch nor a plan: iterators, or eager code.
class StepDriver {
 public:
  enum class Outcome { kLeftToPlan, kEndOfInput, kComputedLoss, kComputedNoLoss };

  virtual ~StepDriver() = default;

  /// Loads what `fetches` read and `feeds` don't give. Returns false at the end of the input.
  virtual bool load(RunContext& /*context*/, const Values& /*fetches*/, const Feeds& /*feeds*/) {
    return true;
  }
  /// The step failed before it changed anything, so its batches are still to come.
  virtual void unload(RunContext& /*context*/) {}
  /// Called between the hooks' before_run() and the plan.
  virtual Outcome compute(RunContext& /*context*/) { return Outcome::kLeftToPlan; }
  /// The summaries that compute() made, encoded.
  virtual std::string computed_summary() { return {}; }

  /// The pass over the input, from 1; 0 if there is none.
  virtual int64_t epoch() const = 0;
  /// Where its iterators stand, for a checkpoint.
  virtual NamedTensors places(bool resumable) = 0;
};

}  // namespace tenterhook
