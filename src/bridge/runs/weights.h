#pragma once

#include <R_ext/Rdynload.h>

#include <cstdint>
#include <memory>

#include "hooks/run_memory.h"
#include "runtime/session.h"
#include "bridge/values/r-object.h"

namespace tenterhook {

/// An estimator's weights. R holds them as an ALTREP raw vector whose bytes, a tensor archive, are
/// written only when R asks for them. So saveRDS() and parallel workers carry the weights as a
/// plain raw vector, and training copies nothing.
struct WeightsHandle {
  static constexpr const char* kName = "weights";
  std::shared_ptr<VariableStore> store;
  RunMemory memory = {};
  /// The version of the store that the vector's cached bytes show.
  uint64_t written_version = 0;
  /// The version of the store that the environment from cpp_weights_cache() belongs to.
  uint64_t cached_version = 0;
  /// The runs in progress that use the store.
  int runs = 0;
};

void register_weights_class(DllInfo* dll);

/// Weights that were saved and restored are a plain raw vector.
bool are_live_weights(SEXP x);
WeightsHandle& as_weights(SEXP weights);
RObject r_weights(const NamedTensors& variables, RunMemory memory = {});

}  // namespace tenterhook
