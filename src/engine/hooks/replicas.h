#pragma once

#include <functional>
#include <string>

#include "runtime/session.h"

namespace tenterhook {

/// The others that take each step with a loop. If any of them fails, these calls throw.
class Replicas {
 public:
  /// What the others run while the loop runs its own plan.
  struct Work {
    const Values& fetches;
    const Feeds& feeds;
    int64_t random_counter;
  };

  virtual ~Replicas() = default;

  /// Gives every replica the chief's variables. The session must outlive all later calls.
  virtual void join(Session& session, const Values& batch_blocks) = 0;
  /// Called with the step's batch loaded, or with a reason to stop. Gives the first reason of any.
  virtual std::string agree_on_step(const std::string& stop_reason) = 0;
  /// Calls `run_own`, after passing on any variables that a hook has set.
  virtual void run_step(const Work& work, const std::function<void()>& run_own) = 0;
  /// The step's driver has changed the variables, in the same way on every replica.
  virtual void note_common_changes() {}
  /// The hooks have ended, and may have changed the variables.
  virtual void finish() = 0;

  /// Whether others run hooks too, by their own clocks.
  virtual bool has_other_loops() const = 0;
  /// The chief's time. Every loop must ask at the same point.
  virtual double common_time(double own_time) = 0;
};

}  // namespace tenterhook
