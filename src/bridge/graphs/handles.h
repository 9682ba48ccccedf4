#pragma once

#include <memory>
#include <utility>

#include "graph/graph.h"
#include "hooks/hook.h"
#include "nn/layers.h"
#include "bridge/values/r-calls.h"

// Engine objects as R external pointers. A handle type has a static `kName`, which tags its
// pointers, and is destroyed when R collects the last reference.

namespace tenterhook {

template <typename Handle>
RObject make_handle(Handle handle, const char* r_class = nullptr) {
  auto owned = std::make_unique<Handle>(std::move(handle));
  RObject pointer = r_protect([r_class] {
    SEXP made = PROTECT(R_MakeExternalPtr(nullptr, Rf_install(Handle::kName), R_NilValue));
    R_RegisterCFinalizer(made, [](SEXP collected) {
      delete static_cast<Handle*>(R_ExternalPtrAddr(collected));
      R_ClearExternalPtr(collected);
    });
    if (r_class != nullptr) {
      Rf_setAttrib(made, R_ClassSymbol, PROTECT(Rf_mkString(r_class)));
      UNPROTECT(1);
    }
    UNPROTECT(1);
    return made;
  });
  R_SetExternalPtrAddr(pointer, owned.release());
  return pointer;
}

template <typename Handle>
Handle& from_handle(SEXP x) {
  static SEXP tag = Rf_install(Handle::kName);
  require(TYPEOF(x) == EXTPTRSXP && R_ExternalPtrTag(x) == tag, "Expected a ", Handle::kName, ".");
  auto* handle = static_cast<Handle*>(R_ExternalPtrAddr(x));
  if (handle == nullptr) {
    fail(ErrorCode::kUnavailable, "This ", Handle::kName,
         " was saved and restored, or came from another R process.\nBuild it again.");
  }
  return *handle;
}

struct GraphHandle {
  static constexpr const char* kName = "graph";
  std::shared_ptr<Graph> graph;
};

struct TensorHandle {
  static constexpr const char* kName = "tensor";
  std::shared_ptr<Graph> graph;
  Value value;
};

using GraphPtr = std::shared_ptr<Graph>;

const GraphPtr& as_graph(SEXP x);
/// The graph of a tensor.
const GraphPtr& graph_of(SEXP tensor);
/// A tensor of `graph`, or its name there. NULL gives an empty Value.
Value as_value(Graph& graph, SEXP x);
Values as_values(Graph& graph, SEXP list);
TensorRef as_tensor_ref(SEXP x);

/// Like as_tensor_for(), but an eager tensor may stand for its value.
Tensor as_fed_tensor(const Value& target, SEXP x);

/// An empty Value gives NULL.
RObject r_tensor(const GraphPtr& graph, const Value& value);
RObject r_tensors(const GraphPtr& graph, const Values& values);

/// From NULL, the name of an op, or an R function of one tensor, which must outlive the result.
Transform as_transform(const GraphPtr& graph, SEXP x);

}  // namespace tenterhook
