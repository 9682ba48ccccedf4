#include <algorithm>

#include "bridge/graphs/handles.h"
#include "bridge/values/entry-points.h"
#include "bridge/values/r-values.h"
#include "graph/subgraph.h"

using namespace tenterhook;

// A placeholder for traced code, with the type of `like` or, if `is_row`, of one of its rows.
SEXP cpp_parameter(SEXP graph, SEXP like, bool is_row) {
  TensorType type = from_handle<TensorHandle>(like).value.type();
  if (is_row) type.shape = type.shape.slice(1, type.shape.rank());
  return r_tensor(as_graph(graph), as_graph(graph)->source("Placeholder", type, "parameter",
                                                           {{"is_parameter", true}}));
}

// Applies `op` to `inputs` and to what the traced `code` reads, and gives all its outputs. `code`
// has the fields of a TracedCode, and each of its `results` is named after the op's setting.
SEXP cpp_apply_traced(SEXP op, SEXP inputs, SEXP code, SEXP settings) {
  Graph& traced = *graph_of(field(code, "start"));
  TracedCode parts{as_value(traced, field(code, "start")),
                   as_values(traced, field(code, "parameters")),
                   {},
                   as_value(traced, field(code, "round"))};
  for (SEXP results : as_elements(field(code, "results")))
    parts.results.push_back(as_values(traced, results));
  const Closure closure = close_over(traced, parts);

  const GraphPtr& graph = graph_of(as_elements(inputs).at(0));
  require(graph.get() == &traced || closure.captured.empty(),
          "In eager mode, a gradient's function can't draw random numbers or make variables.");
  Attrs attrs = as_attrs(settings);
  const Strings names = names_of(field(code, "results"));
  for (size_t i = 0; i < names.size(); ++i) attrs.set({names[i], closure.functions[i]});
  Values operands = as_values(*graph, inputs);
  operands.insert(operands.end(), closure.captured.begin(), closure.captured.end());
  return r_tensors(graph, graph->op(as_string(op), operands, attrs).node->outputs());
}

// The names of the trainable variables that `y` is computed from other than through `xs`.
SEXP cpp_variables_beside(SEXP y, SEXP xs) {
  Graph& graph = *graph_of(y);
  const Value result = as_value(graph, y);
  const Values given = as_values(graph, xs);
  const Values trainable = graph.trainable_variables_of(result);
  const auto has = [](const Values& values, const Value& x) {
    return std::find(values.begin(), values.end(), x) != values.end();
  };
  Strings names;
  for (const Node* node : dependencies(
           {result}, [&](const Value& x) { return has(given, x) || x.is("StopGradient"); })) {
    if (has(trainable, node->output())) names.push_back(node->name);
  }
  return r_strings(names);
}

bool cpp_graph_is_replicated(SEXP graph) { return as_graph(graph)->replication().has_value(); }

const EntryPoints kControlFlowEntries{ENTRY(cpp_parameter), ENTRY(cpp_apply_traced),
                                      ENTRY(cpp_variables_beside), ENTRY(cpp_graph_is_replicated)};
