#pragma once

#include <cstdint>
#include <memory>
#include <utility>

#include "core/error.h"
#include "monitor/monitor.h"
#include "bridge/values/r-calls.h"

namespace tenterhook {

/// A monitor's run, which R keeps open from one call to the next.
struct OpenRun {
  std::shared_ptr<Monitor> monitor;
  RHost host;
  std::unique_ptr<MonitoredSession> loop;
};

/// What R's session, context and coordinator objects point to: a session of the user's own, or the
/// run in progress. R can keep those objects for ever, so the link outlives what it links to.
struct SessionLink {
  static constexpr const char* kName = "session";

  Session& session() const { return owned ? *owned : run().session(); }

  RunContext& run() const {
    if (context == nullptr) {
      fail(ErrorCode::kUnavailable,
           "This session is closed.\nA hook's session and context last only as long as their run.");
    }
    return *context;
  }

  std::shared_ptr<Session> owned;
  RunContext* context = nullptr;

  /// The user's callback that is running, or that failed, so that R can say where an error arose.
  struct Callback {
    int hook = 0;  ///< From 1; 0 for none.
    const char* event = "";
    int64_t step = 0;
  } callback;

  /// Last, because its hooks refer to the link until they are destroyed.
  std::unique_ptr<OpenRun> open_run;

  /// Runs `body` as `running`. If it throws, `callback` goes on naming it.
  template <typename Body>
  RObject attribute(const Callback& running, const Body& body) {
    const Callback outer = std::exchange(callback, running);
    RObject result = body();
    callback = outer;
    return result;
  }
};

}  // namespace tenterhook
