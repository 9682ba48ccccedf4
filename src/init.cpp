#include <R_ext/Visibility.h>

#include "bridge/runs/weights.h"
#include "bridge/values/entry-points.h"

// NOLINTNEXTLINE(readability-identifier-naming): R looks for this name.
extern "C" attribute_visible void R_init_tenterhook(DllInfo* dll) {
  std::vector<R_CallMethodDef> entries = tenterhook::EntryPoints::all();
  entries.push_back({});
  R_registerRoutines(dll, nullptr, entries.data(), nullptr, nullptr);
  R_useDynamicSymbols(dll, FALSE);
  tenterhook::register_weights_class(dll);
}
