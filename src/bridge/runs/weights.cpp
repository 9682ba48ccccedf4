#include "bridge/runs/weights.h"

#include <R_ext/Altrep.h>

#include <utility>

#include "bridge/graphs/handles.h"

namespace tenterhook {
namespace {

R_altrep_class_t weights_class;

WeightsHandle& handle_of(SEXP weights) {
  return *static_cast<WeightsHandle*>(R_ExternalPtrAddr(R_altrep_data1(weights)));
}

// R calls these two methods directly, so no exception may leave them. The length needs nothing of a
// GPU, which may have failed or belong to the parent of a forked process.

R_xlen_t weights_length(SEXP weights) {
  R_xlen_t length = 0;
  called_from_r([&] {
    length = archive_size(handle_of(weights).store->types());
    return R_NilValue;
  });
  return length;
}

void* weights_bytes(SEXP weights, Rboolean /*writeable*/) {
  WeightsHandle& handle = handle_of(weights);
  if (Rf_isNull(R_altrep_data2(weights)) || handle.written_version != handle.store->version()) {
    SEXP bytes = PROTECT(Rf_allocVector(RAWSXP, weights_length(weights)));
    called_from_r([&] {
      write_archive(handle.store->on_host(), reinterpret_cast<std::byte*>(RAW(bytes)));
      return R_NilValue;
    });
    R_set_altrep_data2(weights, bytes);
    UNPROTECT(1);
    handle.written_version = handle.store->version();
  }
  return RAW(R_altrep_data2(weights));
}

}  // namespace

bool are_live_weights(SEXP x) {
  return ALTREP(x) != 0 && R_altrep_inherits(x, weights_class) == TRUE;
}

WeightsHandle& as_weights(SEXP weights) {
  require(are_live_weights(weights), "Expected an estimator's weights.");
  return handle_of(weights);
}

void register_weights_class(DllInfo* dll) {
  weights_class = R_make_altraw_class("weights", "tenterhook", dll);
  R_set_altrep_Length_method(weights_class, weights_length);
  R_set_altvec_Dataptr_method(weights_class, weights_bytes);
}

RObject r_weights(const NamedTensors& variables, RunMemory memory) {
  const auto store = std::make_shared<VariableStore>();
  for (const auto& [name, value] : variables) {
    // Only TensorFlow's own bookkeeping is ever a string.
    if (value.dtype() != DType::kString) store->insert(name, value);
  }
  const RObject handle = make_handle(WeightsHandle{store, std::move(memory)});
  return r_protect([&handle] { return R_new_altrep(weights_class, handle, R_NilValue); });
}

}  // namespace tenterhook
