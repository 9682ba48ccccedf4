#pragma once

#include <Rcpp/Lightest>
#include <memory>

#include "hooks/history_saver.h"

namespace tenterhook {

struct HistoryHandle {
  static constexpr const char* kName = "history";
  std::shared_ptr<History> history;
};

/// The engine's hooks for a list of R hook objects. While they live, `objects$link` leads to their
/// run. The caller keeps both arguments from the collector.
Hooks make_hooks(SEXP specs, SEXP objects);

}  // namespace tenterhook
