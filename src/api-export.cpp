#include <limits>
#include <utility>

#include "bridge/values/entry-points.h"
#include "engine.h"
#include "export/onnx.h"
#include "export/saved_model.h"
#include "bridge/graphs/handles.h"
#include "io/file_system.h"
#include "bridge/values/r-values.h"
#include "responses/kinds.h"
#include "bridge/runs/weights.h"
#include "io/tensor_bundle.h"

using namespace tenterhook;

namespace {

Predictions as_predictions(Graph& graph, SEXP list) {
  Predictions predictions;
  const Strings keys = names_of(list);
  for (const Value& value : as_values(graph, list)) {
    predictions.emplace_back(keys[predictions.size()], value);
  }
  return predictions;
}

/// From what R's plan_export() makes.
ServedModel as_served_model(SEXP plan) {
  const GraphPtr& graph = as_graph(field(plan, "graph"));
  Builder builder(standard_ops());
  std::vector<ServedInput> inputs;
  for (SEXP input : as_elements(field(plan, "inputs"))) {
    const std::string name = as_string(field(input, "name"));
    const TensorType type{parse_dtype(as_string(field(input, "dtype"))),
                          Shape{kUnknown}.followed_by(Shape(as_integers(field(input, "shape"))))};
    inputs.push_back({name, builder.source("Placeholder", type, name),
                      as_flag(field(input, "is_padded")), as_flag(field(input, "is_optional"))});
  }
  std::vector<ColumnReading> readings;
  for (SEXP reading : as_elements(field(plan, "readings"))) {
    readings.push_back({as_value(*graph, field(reading, "tensor")),
                        static_cast<size_t>(as_integer(field(reading, "input")) - 1),
                        as_strings(field(reading, "levels")),
                        as_flag(field(reading, "holds_integers"))});
  }
  Session session(graph, {make_device(1), as_weights(field(plan, "weights")).store, 0, false});
  return serve(standard_ops(), as_predictions(*graph, field(plan, "predictions")),
               std::move(inputs), readings,
               [&session](const Value& variable) { return session.read(variable); });
}

void write_whole(SEXP path, const std::string& bytes) {
  if (bytes.size() > std::numeric_limits<int32_t>::max()) {
    fail(ErrorCode::kResourceExhausted, "The model is too large to export.\nA file can hold 2 GB.");
  }
  publish_file(local_file_system(), as_string(path),
               [&bytes](WritableFile& file) { file.append(bytes); });
}

}  // namespace

// Each of the `signatures` has `keys`, which give the position of a prediction for each of its
// outputs.
void cpp_write_saved_model(SEXP plan, SEXP signatures, SEXP path, SEXP variables_prefix,
                           bool as_text) {
  SEXP recipe = field(plan, "response");
  const ResponsePtr response = Rf_isNull(recipe) ? nullptr : make_response(as_recipe(recipe));
  const ServedModel served = as_served_model(plan);
  std::vector<ExportedSignature> wanted;
  for (SEXP signature : as_elements(signatures)) {
    const Strings keys = names_of(field(signature, "keys"));
    Predictions outputs;
    for (const int64_t position : as_integers(field(signature, "keys"))) {
      outputs.emplace_back(keys[outputs.size()], served.outputs.at(position - 1).second);
    }
    wanted.push_back({as_string(field(signature, "name")), as_string(field(signature, "method")),
                      outputs, as_flag(field(signature, "parses_examples"))});
  }
  const SavedModel model = saved_model_of(served, wanted, response.get());
  write_whole(path, as_text ? model.message.text() : model.message.encoded());
  if (!model.variables.empty())
    write_bundle(local_file_system(), as_string(variables_prefix), model.variables);
}

void cpp_write_onnx(SEXP plan, SEXP path, SEXP description) {
  write_whole(path, encode_onnx(as_served_model(plan), as_string(description)));
}

SEXP cpp_onnx_input_names(SEXP plan) {
  Strings names;
  for (const auto& entry : onnx_inputs(as_served_model(plan))) names.push_back(entry.first);
  return r_strings(names);
}

// A named list of tensors, in which a name may be repeated.
SEXP cpp_hashed_ids(SEXP graph, SEXP predictions) {
  RList ids;
  for (const auto& [name, value] : hashed_ids(as_predictions(*as_graph(graph), predictions))) {
    ids.add(name, r_tensor(as_graph(graph), value));
  }
  return ids.finish();
}

const EntryPoints kExportEntries{ENTRY(cpp_write_saved_model), ENTRY(cpp_write_onnx),
                                 ENTRY(cpp_onnx_input_names), ENTRY(cpp_hashed_ids)};
