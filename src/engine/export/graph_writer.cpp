#include "export/graph_writer.h"

#include "core/error.h"
#include "export/export_rules.h"

namespace tenterhook {

namespace {

// ONNX allows float64 in all of these, but ONNX Runtime 1.24 has no kernels for it.
void check_onnx_runtime_has(const Node& node) {
  if (node.inputs.empty() || node.input(0).is_operation() ||
      node.input(0).dtype() != DType::kFloat64)
    return;
  for (const char* name : {"AveragePool", "Conv", "ConvInputGrad", "Cos", "Elu", "Erf", "Gelu",
                           "Selu", "Softplus", "Tan"}) {
    if (node.op.name != name) continue;
    fail(ErrorCode::kUnavailable, "Can't export the op ", name, ", at `", node.name,
         "`, to ONNX in float64, which ONNX Runtime would refuse.\nCast its input to float32, or "
         "export a SavedModel.");
  }
}

}  // namespace

TENTERHOOK_DEFINE_COPIES(Setting);

std::string GraphWriter::op(std::string_view type, const Strings& inputs,
                            const Settings& settings) {
  return emit(std::string(type), inputs, settings, 1).front();
}

std::string GraphWriter::op(std::string_view type, std::initializer_list<std::string_view> inputs,
                            std::initializer_list<Setting> settings) {
  return op(type, Strings(inputs.begin(), inputs.end()), Settings(settings));
}

Strings GraphWriter::write(const Values& values) {
  const auto is_written = [this](const Value& value) { return names_.count(value) > 0; };
  const auto names_of = [this](const Values& written) {
    Strings names;
    for (const Value& value : written) names.push_back(names_.at(value));
    return names;
  };
  for (const Node* node : dependencies(values, is_written)) {
    if (!export_rules().has(node->op.name)) {
      fail(ErrorCode::kUnavailable, "Can't export the op ", node->op.name, ", at `", node->name,
           "`, to ", format_ == ExportFormat::kOnnx ? "ONNX" : "a SavedModel",
           ".\nLeave it out of the model's predictions, and compute it after serving.");
    }
    if (format_ == ExportFormat::kOnnx) check_onnx_runtime_has(*node);
    const ExportRule& rules = export_rules().at(node->op.name);
    const Rule& rule = format_ == ExportFormat::kOnnx ? rules.onnx : rules.saved_model;
    const Strings outputs = rule(*this, *node, names_of(node->inputs));
    for (size_t i = 0; i < outputs.size(); ++i) give(node->output(static_cast<int>(i)), outputs[i]);
  }
  return names_of(values);
}

void GraphWriter::start_again() {
  for (auto entry = names_.begin(); entry != names_.end();) {
    entry = entry->first.is("Constant") ? std::next(entry) : names_.erase(entry);
  }
}

std::string GraphWriter::indices(const Integers& values, const Shape& shape) {
  const DType dtype = format_ == ExportFormat::kOnnx ? DType::kInt64 : DType::kInt32;
  return constant(Tensor::from_values(dtype, shape, {values.begin(), values.end()}));
}

Strings strings_of(const Tensor& tensor) {
  Strings strings;
  for (int64_t i = 0; i < tensor.elements(); ++i) {
    const int32_t code = tensor.data<int32_t>()[i];
    strings.push_back(code >= 0              ? tensor.type().dictionary->at(code)
                      : code == kPaddingCode ? ""
                                             : "NA");
  }
  return strings;
}

}  // namespace tenterhook
