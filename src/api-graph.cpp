#include <algorithm>

#include "bridge/values/entry-points.h"
#include "engine.h"
#include "graph/autodiff.h"
#include "bridge/graphs/handles.h"
#include "nn/replication.h"
#include "bridge/values/r-arrays.h"
#include "bridge/values/r-values.h"

using namespace tenterhook;

SEXP cpp_graph_new() { return make_handle(GraphHandle{make_graph()}); }

SEXP cpp_graph_info(SEXP graph) {
  const Graph& described = *as_graph(graph);
  return RList()
      .add("nodes", r_number(static_cast<double>(described.size())))
      .add("variables", r_number(static_cast<double>(described.variables().size())))
      .add("finalized", r_array(Tensor::scalar(DType::kBool, described.is_finalized() ? 1 : 0)))
      .add("scope", r_string(described.scope()))
      .finish();
}

// `outputs` has, for each layer, the serial number and then the shape of its output. `variables` go
// with their `serials`, and `written` names the variables that some op changes.
SEXP cpp_graph_layers(SEXP graph) {
  const Graph& described = *as_graph(graph);
  RList outputs;
  for (const auto& [name, output] : described.layers()) {
    std::vector<double> numbers{static_cast<double>(output.node->serial)};
    for (const int64_t size : output.shape())
      numbers.push_back(size == kUnknown ? NA_REAL : static_cast<double>(size));
    outputs.add(name, r_numbers(numbers));
  }
  Strings variables;
  std::vector<double> serials;
  for (const VariableDef& definition : described.variables()) {
    variables.push_back(definition.variable.name());
    serials.push_back(static_cast<double>(definition.variable.node->serial));
  }
  Strings written;
  for (const NodePtr& node : described.nodes()) {
    for (size_t i = 0; node->op.writes_variables() && i < target_count(*node); ++i)
      written.push_back(node->input(i).name());
  }
  return RList()
      .add("outputs", outputs.finish())
      .add("variables", r_strings(variables))
      .add("serials", r_numbers(serials))
      .add("written", r_strings(written))
      .finish();
}

bool cpp_graph_is_final(SEXP graph) { return as_graph(graph)->is_finalized(); }

void cpp_graph_finalize(SEXP graph) { as_graph(graph)->set_finalized(true); }

void cpp_graph_set_scope(SEXP graph, SEXP scope) { as_graph(graph)->set_scope(as_string(scope)); }

SEXP cpp_graph_reserve_name(SEXP graph, SEXP name) {
  return r_string(as_graph(graph)->reserve_name(as_string(name)));
}

void cpp_graph_alias(SEXP tensor, SEXP name) {
  graph_of(tensor)->alias(as_string(name), as_value(*graph_of(tensor), tensor));
}

void cpp_graph_alias_if_free(SEXP tensor, SEXP name) {
  Graph& graph = *graph_of(tensor);
  if (!graph.lookup(as_string(name))) graph.alias(as_string(name), as_value(graph, tensor));
}

SEXP cpp_graph_find(SEXP graph, SEXP name) {
  return r_tensor(as_graph(graph), as_value(*as_graph(graph), name));
}

SEXP cpp_graph_collection(SEXP graph, SEXP key) {
  return r_tensors(as_graph(graph), as_graph(graph)->collection(as_string(key)));
}

void cpp_graph_add_to_collection(SEXP key, SEXP tensor) {
  Graph& graph = *graph_of(tensor);
  graph.add_to_collection(as_string(key), as_value(graph, tensor));
}

SEXP cpp_graph_global_step(SEXP graph) {
  return r_tensor(as_graph(graph), as_graph(graph)->global_step());
}

SEXP cpp_graph_initializer(SEXP graph) {
  Graph& builder = *as_graph(graph);
  Values assignments;
  for (const VariableDef& definition : builder.variables()) {
    assignments.push_back(builder.op("Assign", {definition.variable, definition.initial_value}));
  }
  return r_tensor(as_graph(graph), builder.group(assignments));
}

SEXP cpp_constant(SEXP graph, SEXP value, SEXP dtype) {
  const Tensor tensor = as_tensor(value, parse_dtype(as_string(dtype)));
  return r_tensor(as_graph(graph), as_graph(graph)->constant(tensor));
}

SEXP cpp_string_constant(SEXP graph, SEXP codes, SEXP dictionary) {
  const Tensor numbers = as_tensor(codes, DType::kInt32);
  const TensorType type{DType::kString, numbers.shape(),
                        std::make_shared<const Strings>(as_strings(dictionary))};
  return r_tensor(as_graph(graph), as_graph(graph)->constant(numbers.view(type)));
}

SEXP cpp_placeholder(SEXP graph, SEXP dtype, SEXP shape, SEXP name) {
  const TensorType type{parse_dtype(as_string(dtype)), Shape(as_integers(shape))};
  return r_tensor(as_graph(graph), as_graph(graph)->placeholder(type, as_string(name)));
}

SEXP cpp_variable(SEXP initial_value, SEXP name, SEXP role_name) {
  const GraphPtr& graph = graph_of(initial_value);
  const std::map<std::string, VariableRole> roles{{"trainable", VariableRole::kTrainable},
                                                  {"state", VariableRole::kState},
                                                  {"local", VariableRole::kLocal}};
  const VariableRole role = roles.at(as_string(role_name));
  return r_tensor(graph, graph->variable(as_string(name), as_value(*graph, initial_value), role));
}

// A `graph` of NULL stands for that of the first input.
SEXP cpp_op(SEXP graph, SEXP name, SEXP inputs, SEXP settings) {
  const GraphPtr& builder =
      Rf_isNull(graph) ? graph_of(as_elements(inputs).at(0)) : as_graph(graph);
  return r_tensor(builder,
                  builder->op(as_string(name), as_values(*builder, inputs), as_attrs(settings)));
}

// Every output of the op that made `tensor`.
SEXP cpp_tensor_outputs(SEXP tensor) {
  const GraphPtr& graph = graph_of(tensor);
  return r_tensors(graph, as_value(*graph, tensor).node->outputs());
}

SEXP cpp_gradients(SEXP y, SEXP xs) {
  Graph& graph = *graph_of(y);
  const NameScope scope(graph, "gradients");
  const Values inputs = as_values(graph, xs);
  // Replicas share their variables, but each has its own rows of anything else.
  const bool are_shared =
      std::all_of(inputs.begin(), inputs.end(), [](const Value& x) { return x.is("Variable"); });
  const Value loss = as_value(graph, y);
  Values dense;
  for (const Gradient& gradient :
       are_shared ? gradients_over_replicas(graph, loss, inputs) : gradients(graph, loss, inputs)) {
    dense.push_back(to_dense(graph, gradient, inputs[dense.size()]));
  }
  return r_tensors(graph_of(y), dense);
}

SEXP cpp_trainable_variables_of(SEXP tensor) {
  const GraphPtr& graph = graph_of(tensor);
  return r_tensors(graph, graph->trainable_variables_of(as_value(*graph, tensor)));
}

SEXP cpp_constant_value(SEXP tensor) {
  return r_array(from_handle<TensorHandle>(tensor).value.node->attrs.tensor("value"));
}

SEXP cpp_tensor_graph(SEXP tensor) { return make_handle(GraphHandle{graph_of(tensor)}); }

// The `name` and `op`, and unless it is an operation the `dtype` and `shape`.
SEXP cpp_tensor_info(SEXP tensor) {
  const Value& value = from_handle<TensorHandle>(tensor).value;
  RList info;
  info.add("name", r_string(value.name())).add("op", r_string(value.node->op.name));
  if (!value.is_operation()) {
    info.add("dtype", r_string(to_string(value.dtype()))).add("shape", r_shape(value.shape()));
  }
  return info.finish();
}

// These two are asked for in nearly every op. Both give NULL for an operation.
SEXP cpp_tensor_dtype(SEXP tensor) {
  const Value& value = from_handle<TensorHandle>(tensor).value;
  return value.is_operation() ? RObject() : r_string(to_string(value.dtype()));
}

SEXP cpp_tensor_shape(SEXP tensor) {
  const Value& value = from_handle<TensorHandle>(tensor).value;
  return value.is_operation() ? RObject() : r_shape(value.shape());
}

// False, not an error, for a handle that was saved and restored.
bool cpp_graph_is_same(SEXP graph, SEXP other) {
  return TYPEOF(other) == EXTPTRSXP && R_ExternalPtrAddr(other) != nullptr &&
         as_graph(graph) == as_graph(other);
}

const EntryPoints kGraphEntries{ENTRY(cpp_graph_new),
                                ENTRY(cpp_graph_info),
                                ENTRY(cpp_graph_layers),
                                ENTRY(cpp_graph_is_final),
                                ENTRY(cpp_graph_finalize),
                                ENTRY(cpp_graph_set_scope),
                                ENTRY(cpp_graph_reserve_name),
                                ENTRY(cpp_graph_alias),
                                ENTRY(cpp_graph_alias_if_free),
                                ENTRY(cpp_graph_find),
                                ENTRY(cpp_graph_collection),
                                ENTRY(cpp_graph_add_to_collection),
                                ENTRY(cpp_graph_global_step),
                                ENTRY(cpp_graph_initializer),
                                ENTRY(cpp_constant),
                                ENTRY(cpp_constant_value),
                                ENTRY(cpp_string_constant),
                                ENTRY(cpp_placeholder),
                                ENTRY(cpp_variable),
                                ENTRY(cpp_op),
                                ENTRY(cpp_tensor_outputs),
                                ENTRY(cpp_gradients),
                                ENTRY(cpp_trainable_variables_of),
                                ENTRY(cpp_tensor_graph),
                                ENTRY(cpp_tensor_info),
                                ENTRY(cpp_tensor_dtype),
                                ENTRY(cpp_tensor_shape),
                                ENTRY(cpp_graph_is_same)};
