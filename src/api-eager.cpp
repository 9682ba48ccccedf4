#include <algorithm>
#include <optional>

#include "bridge/values/entry-points.h"
#include "bridge/graphs/fetch-tree.h"
#include "bridge/graphs/handles.h"
#include "bridge/graphs/r-eager.h"
#include "bridge/values/r-arrays.h"
#include "bridge/values/r-values.h"

using namespace tenterhook;

SEXP cpp_eager_graph() { return make_handle(GraphHandle{eager_graph()}); }

SEXP cpp_eager_layer_graph() { return make_handle(GraphHandle{eager_graph()->for_layer()}); }

bool cpp_tensor_is_eager(SEXP tensor) { return graph_of(tensor)->is_eager(); }

// What a session would give for it: an array, or an encoded summary.
SEXP cpp_eager_value(SEXP tensor) {
  FetchTree tree(*eager_graph(), tensor);
  std::vector<Tensor> results;
  for (const Value& value : tree.values()) results.push_back(eager_graph()->read(value));
  tree.receive([&results](size_t i) -> const Tensor& { return results[i]; });
  return r_protect([&tree] { return tree.unprotected_results(); });
}

// A tensor as an op reads it. An eager one becomes a constant of `graph`, if that is given and is
// still open, and otherwise an eager variable becomes its present value.
SEXP cpp_as_operand(SEXP tensor, SEXP graph) {
  if (!graph_of(tensor)->is_eager()) return tensor;
  const Value& value = from_handle<TensorHandle>(tensor).value;
  if (Rf_isNull(graph) || as_graph(graph)->is_finalized()) {
    if (!value.is("Variable")) return tensor;
    return r_tensor(eager_graph(), eager_graph()->current_value(value));
  }
  // As a constant, a variable would never be trained.
  if (value.is("Variable")) as_graph(graph)->check_owns(value);
  return r_tensor(as_graph(graph), as_graph(graph)->constant(eager_graph()->read(value)));
}

// Does the work of R's promote() where no tensor needs a cast: all have one of the `dtypes`, and
// the same. If it `takes_numbers`, R's plain numbers may stand beside eager floats. Returns NULL in
// any other case.
SEXP cpp_as_ready_operands(SEXP operands, SEXP dtypes, SEXP graph, bool takes_numbers) {
  const std::vector<SEXP> elements = as_elements(operands);
  std::optional<DType> common;
  bool has_numbers = false;
  for (SEXP x : elements) {
    if (Rf_isNumeric(x) && !Rf_isObject(x)) {
      has_numbers = true;
      continue;
    }
    if (TYPEOF(x) != EXTPTRSXP || !Rf_inherits(x, "tenterhook_tensor")) return R_NilValue;
    const Value& value = from_handle<TensorHandle>(x).value;
    if (value.is_operation() || value.dtype() != common.value_or(value.dtype())) return R_NilValue;
    common = value.dtype();
    takes_numbers = takes_numbers && Rf_isNull(graph) && value.node->eager && is_float(*common);
  }
  if (!common || (has_numbers && !takes_numbers)) return R_NilValue;
  const Strings allowed = as_strings(dtypes);
  if (std::count(allowed.begin(), allowed.end(), to_string(*common)) == 0) return R_NilValue;
  RList ready;
  for (SEXP x : elements) {
    if (TYPEOF(x) == EXTPTRSXP) {
      ready.add(cpp_as_operand(x, graph));
    } else {
      ready.add(r_tensor(eager_graph(), eager_graph()->constant(as_tensor(x, *common))));
    }
  }
  return ready.finish();
}

// The serial numbers of the nodes that a tensor is computed from, in order. Its own is the last.
SEXP cpp_tensor_history(SEXP tensor) {
  std::vector<double> serials;
  for (const Node* node : dependencies({from_handle<TensorHandle>(tensor).value})) {
    serials.push_back(static_cast<double>(node->serial));
  }
  return r_numbers(serials);
}

// An optimizer's variable for an eager variable, or NULL.
SEXP cpp_eager_slot(SEXP variable, SEXP suffix) {
  const auto& slots = as_value(*eager_graph(), variable).node->eager->slots;
  const auto found = slots.find(as_string(suffix));
  return r_tensor(eager_graph(), found == slots.end() ? Value() : found->second);
}

const EntryPoints kEagerEntries{ENTRY(cpp_eager_slot),        ENTRY(cpp_eager_graph),
                                ENTRY(cpp_eager_layer_graph), ENTRY(cpp_tensor_is_eager),
                                ENTRY(cpp_eager_value),       ENTRY(cpp_as_operand),
                                ENTRY(cpp_tensor_history),    ENTRY(cpp_as_ready_operands)};
