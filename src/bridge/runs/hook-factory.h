#pragma once

#include <map>
#include <memory>
#include <string>

#include "hooks/history_saver.h"
#include "hooks/step_timer.h"
#include "io/event_writer.h"
#include "bridge/runs/session-link.h"
#include "bridge/values/r-object.h"

namespace tenterhook {

struct HistoryHandle {
  static constexpr const char* kName = "history";
  std::shared_ptr<History> history;
};

struct WriterHandle {
  static constexpr const char* kName = "summary writer";
  std::shared_ptr<EventWriter> writer;
};

/// The engine's hooks for a list of R hook objects. While they live, `objects$link` leads to their
/// run. The caller keeps both arguments from the collector.
Hooks make_hooks(SEXP specs, SEXP objects);

/// One R hook object, as its factory sees it.
struct HookArgs {
  SEXP operator[](const char* name) const;
  SessionLink& link() const;
  std::shared_ptr<History> history() const;
  StepTimer timer(const char* steps, const char* seconds) const;

  SEXP spec;
  SEXP objects;
  int position;
};

using HookPtr = std::shared_ptr<Hook>;
using HookFactories = std::map<std::string, HookPtr (*)(const HookArgs&)>;

/// A hook that was compiled against inst/include.
HookPtr foreign_hook(const HookArgs& args);

/// The hooks that write files or follow a metric.
void register_recording_hooks(HookFactories& factories);

}  // namespace tenterhook
