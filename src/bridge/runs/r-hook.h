#pragma once

#include <optional>

#include "bridge/graphs/fetch-tree.h"
#include "hooks/step_timer.h"
#include "bridge/runs/session-link.h"
#include "bridge/values/r-calls.h"

namespace tenterhook {

/// Adapts the closures of session_run_hook(), and of a trainer's callbacks, to the engine's Hook.
/// An event with no closure does not enter R. The caller keeps `spec` and `objects` from the
/// collector while the hook lives.
class RHook final : public Hook {
 public:
  /// `objects` holds the run's `link`, and the `context`, `session` and `coord` made over it.
  RHook(SEXP spec, SEXP objects, int position);
  RHook(const RHook&) = delete;
  RHook& operator=(const RHook&) = delete;

  void begin(RunSetup& setup) override;
  void after_create_session(RunContext& context) override;
  Due next_due(RunContext& context) override;
  void before_run(RunContext& context, RunRequest& request) override;
  void after_run(RunContext& context, const RunValues& values) override;
  Due next_check(RunContext& context) override;
  void after_step(RunContext& context) override { call("after_step", context.global_step()); }
  void before_epoch(RunContext& context) override { call("before_epoch", context.global_step()); }
  void after_epoch(RunContext& context) override { call("after_epoch", context.global_step()); }
  void on_scalar(RunContext& context, const std::string& name, double value) override;
  void after_evaluate(RunContext& context, const Metrics& metrics) override;
  void end(RunContext& context) override;

  const char* stateful_kind() const override;
  NamedTensors save_state() override;
  void restore_state(const NamedTensors& state) override;

 private:
  void enter(const char* event, int64_t step) { link_.callback = {position_, event, step}; }
  void leave() { link_.callback = {}; }
  /// Calls the closure for `event`, if the hook has one.
  RObject call(const char* event, int64_t step, std::initializer_list<SEXP> arguments = {});
  void add_asked(Graph& graph, SEXP args, RunRequest& request);
  SEXP unprotected_values(SEXP spare) const;

  SEXP spec_;
  SEXP objects_;
  SEXP context_;
  RepeatedCall before_run_;
  RepeatedCall after_run_;
  RObject values_names_;
  SessionLink& link_;
  int position_;
  std::optional<StepTimer> timer_;

  int64_t first_step_ = 0;
  int64_t step_ = 0;
  FetchTree fetches_;
  RObject last_asked_;
  RObject trace_;
};

}  // namespace tenterhook
