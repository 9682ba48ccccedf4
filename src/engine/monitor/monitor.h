#pragma once

#include <memory>
#include <string>

#include "hooks/monitored_session.h"
#include "monitor/iterator_places.h"

namespace tenterhook {

/// What outlasts the runs of a step that the user built: its session, the places of its iterators,
/// and the progress of a run that failed. It opens a MonitoredSession for each run, and drives it.
class Monitor : public StepDriver {
 public:
  Session& session() const { return *session_; }
  RunMemory& memory() { return memory_; }
  int64_t global_step() const;

  /// Takes the variables and the memory of the checkpoint at `prefix`. If they are another model's,
  /// throws and changes nothing.
  void restore(const NamedTensors& variables, RunMemory memory, const std::string& prefix,
               Host& host);

  /// A run of `fetches`. `loss` may be empty. The monitor and the host must outlive the run.
  std::unique_ptr<MonitoredSession> open(Values fetches, Value loss, const Hooks& hooks,
                                         Host& host);

  /// Whether the next step is known to find no batch.
  virtual bool is_exhausted() const { return false; }
  int64_t epoch() const final { return iterators_.epoch(); }
  NamedTensors places(bool resumable) final { return iterators_.places(resumable); }

 protected:
  virtual void check_can_restore(const NamedTensors& variables, const std::string& prefix) = 0;
  virtual void before_open(Host& /*host*/) {}

  std::shared_ptr<Session> session_;
  IteratorPlaces iterators_;

 private:
  RunMemory memory_;
};

/// The loss of a graph: the scalar called `loss`, or else the first that was minimized. Given
/// `fetches`, only one that they compute counts. Empty if there is none.
Value find_loss(const Graph& graph, const Values& fetches);

}  // namespace tenterhook
