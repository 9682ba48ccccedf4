#include "bridge/graphs/handles.h"

#include "bridge/values/r-arrays.h"
#include "bridge/graphs/r-eager.h"
#include "bridge/values/r-values.h"

namespace tenterhook {

const GraphPtr& as_graph(SEXP x) { return from_handle<GraphHandle>(x).graph; }

const GraphPtr& graph_of(SEXP tensor) { return from_handle<TensorHandle>(tensor).graph; }

TensorRef as_tensor_ref(SEXP x) {
  if (TYPEOF(x) == STRSXP) return as_string(x);
  return from_handle<TensorHandle>(x).value;
}

Value as_value(Graph& graph, SEXP x) {
  return Rf_isNull(x) ? Value() : as_tensor_ref(x).resolve(graph);
}

Values as_values(Graph& graph, SEXP list) {
  Values values;
  for (SEXP element : as_elements(list)) values.push_back(as_tensor_ref(element).resolve(graph));
  return values;
}

Tensor as_fed_tensor(const Value& target, SEXP x) {
  if (TYPEOF(x) != EXTPTRSXP || !graph_of(x)->is_eager()) return as_tensor_for(target, x);
  EagerGraph& eager = *eager_graph();
  return eager.read(eager.cast(as_value(eager, x), target.dtype()));
}

RObject r_tensor(const GraphPtr& graph, const Value& value) {
  if (!value) return {};
  if (!graph->is_eager()) {
    // Asking R takes time, and a constant or a variable has no inputs that could fail to fit.
    if (graph->has_new_nodes() && !value.node->inputs.empty())
      graph->describe_new_nodes(as_string(r_call(package_function("describe_user_call"))));
    return make_handle(TensorHandle{graph, value}, "tenterhook_tensor");
  }
  collect_eager_garbage();
  return make_handle(TensorHandle{eager_graph(), value}, "tenterhook_tensor");
}

RObject r_tensors(const GraphPtr& graph, const Values& values) {
  RList list;
  for (const Value& value : values) list.add(r_tensor(graph, value));
  return list.finish();
}

Transform as_transform(const GraphPtr& graph, SEXP x) {
  if (Rf_isNull(x)) return nullptr;
  if (TYPEOF(x) == STRSXP) return op_transform(as_string(x));
  return [graph, x](Graph& /*graph*/, const Value& input) {
    return as_tensor_ref(r_call(x, {r_tensor(graph, input)})).resolve(*graph);
  };
}

}  // namespace tenterhook
