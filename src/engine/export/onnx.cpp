#include "export/onnx.h"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "core/error.h"
#include "export/graph_writer.h"
#include "io/protobuf.h"
#include "io/bytes.h"

namespace tenterhook {
namespace {

constexpr const char* kMachineLearning = "ai.onnx.ml";

int64_t to_onnx_dtype(DType dtype) {
  constexpr std::array<int64_t, 6> kCodes = {1, 11, 6, 7, 9, 8};
  return kCodes.at(static_cast<size_t>(dtype));
}

ProtoWriter attribute_of(const Setting& setting) {
  enum Kind { kInteger = 2, kString = 3, kIntegers = 7, kStrings = 8 };
  ProtoWriter attribute;
  attribute.bytes({1, "name"}, setting.name);
  const auto& value = setting.value;
  if (const auto* integers = std::get_if<Integers>(&value)) {
    for (const int64_t integer : *integers) attribute.integer({8, "ints"}, integer);
    return attribute.integer({20, "type"}, kIntegers);
  }
  if (const auto* strings = std::get_if<Strings>(&value)) {
    for (const std::string& string : *strings) attribute.bytes({9, "strings"}, string);
    return attribute.integer({20, "type"}, kStrings);
  }
  if (const auto* string = std::get_if<std::string>(&value)) {
    return attribute.bytes({4, "s"}, *string).integer({20, "type"}, kString);
  }
  const int64_t integer = std::holds_alternative<bool>(value) ? int64_t{std::get<bool>(value)}
                          : std::holds_alternative<DType>(value)
                              ? to_onnx_dtype(std::get<DType>(value))
                              : std::get<int64_t>(value);
  return attribute.integer({3, "i"}, integer).integer({20, "type"}, kInteger);
}

ProtoWriter value_info(const std::string& name, const TensorType& type) {
  ProtoWriter shape;
  for (int axis = 0; axis < type.shape.rank(); ++axis) {
    ProtoWriter dimension;
    if (type.shape[axis] != kUnknown) dimension.integer({1, "dim_value"}, type.shape[axis]);
    if (type.shape[axis] == kUnknown && axis == 0) dimension.bytes({2, "dim_param"}, "batch");
    shape.message({1, "dim"}, dimension);
  }
  const ProtoWriter tensor = ProtoWriter()
                                 .integer({1, "elem_type"}, to_onnx_dtype(type.dtype))
                                 .message({2, "shape"}, shape);
  return ProtoWriter()
      .bytes({1, "name"}, name)
      .message({2, "type"}, ProtoWriter().message({1, "tensor_type"}, tensor));
}

class OnnxWriter final : public GraphWriter {
 public:
  explicit OnnxWriter(const OpRegistry& ops) : GraphWriter(ops, ExportFormat::kOnnx) {
    graph.bytes({2, "name"}, "tenterhook");
  }

  Strings emit(const std::string& type, const Strings& inputs, const Settings& settings,
               int outputs) override {
    Strings names(outputs);
    for (std::string& name : names) name = fresh_name();
    add_node(type, inputs, settings, names);
    return names;
  }

  void add_node(const std::string& type, const Strings& inputs, const Settings& settings,
                const Strings& outputs) {
    ProtoWriter node;
    for (const std::string& input : inputs) node.bytes({1, "input"}, input);
    for (const std::string& output : outputs) node.bytes({2, "output"}, output);
    node.bytes({4, "op_type"}, type);
    for (const Setting& setting : settings) node.message({5, "attribute"}, attribute_of(setting));
    if (type == "LabelEncoder") node.bytes({7, "domain"}, kMachineLearning);
    graph.message({1, "node"}, node);
  }

  std::string constant(const Tensor& value) override {
    std::string name = fresh_name();
    ProtoWriter tensor;
    for (const int64_t size : value.shape()) tensor.integer({1, "dims"}, size);
    tensor.integer({2, "data_type"}, to_onnx_dtype(value.dtype())).bytes({8, "name"}, name);
    if (value.dtype() == DType::kString) {
      for (const std::string& string : strings_of(value)) tensor.bytes({6, "string_data"}, string);
    } else {
      tensor.bytes({9, "raw_data"}, std::string(bytes_of(value)));
    }
    graph.message({5, "initializer"}, tensor);
    return name;
  }

  ProtoWriter graph;
  /// Those of the inputs and outputs.
  std::set<std::string> taken_names;

 private:
  std::string fresh_name() {
    while (taken_names.count(text("t", ++tensors_)) > 0) {
    }
    return text("t", tensors_);
  }

  int64_t tensors_ = 0;
};

}  // namespace

Predictions onnx_inputs(const ServedModel& model) {
  const Predictions ids = hashed_ids(model.outputs);
  const Values cuts = values_of(ids);
  const std::vector<const Node*> needed = dependencies(
      values_of(model.outputs),
      [&cuts](const Value& value) { return std::count(cuts.begin(), cuts.end(), value) > 0; });
  const std::set<const Node*> is_needed(needed.begin(), needed.end());
  Predictions inputs;
  for (const ServedInput& input : model.inputs) {
    if (is_needed.count(input.placeholder.node.get()) == 0) continue;
    const auto has_name = [&input](const auto& entry) { return entry.first == input.name; };
    require(
        std::none_of(ids.begin(), ids.end(), has_name) &&
            std::none_of(model.outputs.begin(), model.outputs.end(), has_name),
        "In ONNX, the feature `", input.name,
        "` would share its name with a prediction or with a column's ids.\nRename the feature.");
    inputs.emplace_back(input.name, input.placeholder);
  }
  inputs.insert(inputs.end(), ids.begin(), ids.end());
  return inputs;
}

std::string encode_onnx(const ServedModel& model, const std::string& description) {
  constexpr int64_t kIrVersion = 8;
  OnnxWriter writer(model.ops);
  for (const auto& [name, value] : onnx_inputs(model)) {
    if (writer.taken_names.insert(name).second) {
      writer.graph.message({11, "input"}, value_info(name, value.type()));
    }
    writer.give(value, name);
  }
  for (const auto& entry : model.outputs) writer.taken_names.insert(entry.first);
  for (const auto& [name, value] : model.outputs) {
    writer.add_node("Identity", writer.write({value}), {}, {name});
    writer.graph.message({12, "output"}, value_info(name, value.type()));
  }
  const auto operator_set = [](const char* domain, int64_t version) {
    return ProtoWriter().bytes({1, "domain"}, domain).integer({2, "version"}, version);
  };
  return ProtoWriter()
      .integer({1, "ir_version"}, kIrVersion)
      .bytes({2, "producer_name"}, "tenterhook")
      .bytes({6, "doc_string"}, description)
      .message({7, "graph"}, writer.graph)
      .message({8, "opset_import"}, operator_set("", 17))
      .message({8, "opset_import"}, operator_set(kMachineLearning, 2))
      .encoded();
}

}  // namespace tenterhook
