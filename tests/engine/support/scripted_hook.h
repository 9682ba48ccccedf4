#pragma once

#include <functional>

#include "hooks/hook.h"

namespace tenterhook {

/// A hook made of whichever functions a test sets.
struct ScriptedHook final : Hook {
  void begin(RunSetup& setup) override { call(on_begin, setup); }
  void after_create_session(RunContext& context) override { call(on_session, context); }
  Due next_due(RunContext& context) override { return due ? due(context) : Due::always(); }
  void before_run(RunContext& context, RunRequest& request) override {
    call(before, context, request);
  }
  void after_run(RunContext& context, const RunValues& values) override {
    call(after, context, values);
  }
  void end(RunContext& context) override { call(on_end, context); }

  std::function<void(RunSetup&)> on_begin;
  std::function<void(RunContext&)> on_session;
  std::function<Due(RunContext&)> due;
  std::function<void(RunContext&, RunRequest&)> before;
  std::function<void(RunContext&, const RunValues&)> after;
  std::function<void(RunContext&)> on_end;

 private:
  template <typename Function, typename... Arguments>
  static void call(const Function& function, Arguments&... arguments) {
    if (function) function(arguments...);
  }
};

}  // namespace tenterhook
