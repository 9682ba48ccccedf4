#include "export/saved_model.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "export/graph_writer.h"
#include "io/bytes.h"
#include "io/tensor_proto.h"

namespace tenterhook {
namespace {

ProtoWriter tensor_of(const Tensor& tensor) {
  ProtoWriter message;
  message.integer({1, "dtype"}, to_tensorflow_dtype(tensor.dtype()))
      .message({2, "tensor_shape"}, encode_shape(tensor.shape()));
  if (tensor.dtype() != DType::kString) {
    return message.bytes({4, "tensor_content"}, bytes_of(tensor));
  }
  for (const std::string& string : strings_of(tensor)) message.bytes({8, "string_val"}, string);
  return message;
}

/// An AttrValue. Its lists number their fields alike, so one visitor adds to both.
struct AttributeWriter {
  void operator()(const std::string& value) { to.bytes({2, "s"}, value); }
  void operator()(int64_t value) { to.integer({3, "i"}, value); }
  void operator()(bool value) { to.integer({5, "b"}, value ? 1 : 0); }
  void operator()(DType value) { to.integer({6, "type"}, to_tensorflow_dtype(value)); }
  void operator()(const Shape& value) { to.message({7, "shape"}, encode_shape(value)); }
  void operator()(const Tensor& value) { to.message({8, "tensor"}, tensor_of(value)); }
  template <typename T>
  void operator()(const std::vector<T>& values) {
    AttributeWriter list;
    for (const T& value : values) list(value);
    to.message({1, "list"}, list.to);
  }

  ProtoWriter to;
};

class TensorFlowWriter final : public GraphWriter {
 public:
  explicit TensorFlowWriter(const OpRegistry& ops) : GraphWriter(ops, ExportFormat::kSavedModel) {}

  Strings emit(const std::string& type, const Strings& inputs, const Settings& settings,
               int outputs) override {
    const std::string name = text(type, "_", ++nodes_);
    ProtoWriter node;
    node.bytes({1, "name"}, name).bytes({2, "op"}, type);
    for (const std::string& input : inputs) node.bytes({3, "input"}, input);
    for (const Setting& setting : settings) {
      AttributeWriter attribute;
      std::visit(attribute, setting.value);
      node.entry({5, "attr"}, setting.name, attribute.to);
    }
    graph_.message({1, "node"}, node);
    Strings names;
    for (int i = 0; i < outputs; ++i) names.push_back(text(name, ":", i));
    return outputs == 0 ? Strings{name} : names;
  }

  std::string constant(const Tensor& value) override {
    return op("Const", {}, {{"dtype", value.dtype()}, {"value", value}});
  }

  std::string weight(const std::string& name, const Tensor& value) override {
    const Setting dtype{"dtype", value.dtype()};
    const std::string handle =
        op("VarHandleOp", {},
           {dtype, {"shape", value.shape()}, {"shared_name", text("model/", name)}});
    variables_.emplace(name, value);
    return resources_.emplace_back(Resource{name, handle, op("ReadVariableOp", {handle}, {dtype})})
        .value;
  }

  const NamedTensors& variables() const { return variables_; }

  std::string placeholder(const TensorType& type) {
    return op("Placeholder", {}, {{"dtype", type.dtype}, {"shape", type.shape}});
  }

  /// Adds the graph to a MetaGraphDef, with the op that loaders run first.
  void finish(ProtoWriter& meta_graph) {
    constexpr int64_t kVersionOfTensorFlow215 = 1645;
    if (!resources_.empty()) add_saver(meta_graph);
    const std::string main_op = emit("NoOp", initializers, {}, 0).front();
    graph_.message({4, "versions"},
                   ProtoWriter().integer({1, "producer"}, kVersionOfTensorFlow215));
    meta_graph.message({2, "graph_def"}, graph_)
        .entry({4, "collection_def"}, "saved_model_main_op",
               ProtoWriter().message({1, "node_list"}, ProtoWriter().bytes({1, "value"}, main_op)));
  }

 private:
  struct Resource {
    std::string name;
    std::string handle;
    std::string value;
  };

  /// Adds the ops with which a loader restores the variables, and lists the variables for it.
  void add_saver(ProtoWriter& meta_graph) {
    Strings names;
    std::vector<DType> dtypes;
    for (const Resource& resource : resources_) {
      names.push_back(resource.name);
      dtypes.push_back(variables_.at(resource.name).dtype());
    }
    const Tensor prefix = Tensor::from_strings({"model"});
    const std::string file =
        op("PlaceholderWithDefault", {constant(prefix.view(prefix.type().with_shape({})))},
           {{"dtype", DType::kString}, {"shape", Shape()}});
    Strings operands{file, constant(Tensor::from_strings(names)),
                     constant(Tensor::from_strings(Strings(names.size())))};
    const Strings restored =
        emit("RestoreV2", operands, {{"dtypes", dtypes}}, static_cast<int>(names.size()));
    Strings assignments;
    ProtoWriter definitions;
    for (size_t i = 0; i < resources_.size(); ++i) {
      const Resource& resource = resources_[i];
      const std::string assignment =
          emit("AssignVariableOp", {resource.handle, restored[i]}, {{"dtype", dtypes[i]}}, 0)
              .front();
      assignments.push_back("^" + assignment);
      operands.push_back(resource.value);
      enum { kVariableName = 1, kInitializerName, kSnapshotName, kIsResource = 5 };
      definitions.bytes({1, "value"}, ProtoWriter()
                                          .bytes(kVariableName, resource.handle)
                                          .bytes(kInitializerName, assignment)
                                          .bytes(kSnapshotName, resource.value)
                                          .integer(kIsResource, 1)
                                          .encoded());
    }
    const std::string save = emit("SaveV2", operands, {{"dtypes", dtypes}}, 0).front();
    constexpr int64_t kBundleFormat = 2;
    meta_graph
        .message({3, "saver_def"},
                 ProtoWriter()
                     .bytes({1, "filename_tensor_name"}, file)
                     .bytes({2, "save_tensor_name"},
                            op("Identity", {file, "^" + save}, {{"T", DType::kString}}))
                     .bytes({3, "restore_op_name"}, emit("NoOp", assignments, {}, 0).front())
                     .integer({7, "version"}, kBundleFormat))
        .entry({4, "collection_def"}, "variables",
               ProtoWriter().message({2, "bytes_list"}, definitions));
  }

  ProtoWriter graph_;
  int64_t nodes_ = 0;
  std::vector<Resource> resources_;
  NamedTensors variables_;
};

ProtoWriter tensor_info(const std::string& name, const TensorType& type) {
  return ProtoWriter()
      .bytes({1, "name"}, name)
      .integer({2, "dtype"}, to_tensorflow_dtype(type.dtype))
      .message({3, "tensor_shape"}, encode_shape(type.shape));
}

void add_outputs(ProtoWriter& signature, TensorFlowWriter& w, const Predictions& outputs,
                 const std::string& method) {
  for (const auto& [key, value] : outputs) {
    const std::string name = w.op("Identity", w.write({value}), {{"T", value.dtype()}});
    signature.entry({2, "outputs"}, key, tensor_info(name, value.type()));
  }
  signature.bytes({3, "method_name"}, text("tensorflow/serving/", method));
}

/// The start of a signature that takes the raw inputs.
ProtoWriter raw_inputs(TensorFlowWriter& w, const ServedModel& model) {
  ProtoWriter signature;
  for (const ServedInput& input : model.inputs) {
    const std::string name = w.placeholder(input.placeholder.type());
    w.give(input.placeholder, name);
    signature.entry({1, "inputs"}, input.name, tensor_info(name, input.placeholder.type()));
  }

  return signature;
}

/// A record has only float32s, int64s and strings.
DType recorded_dtype(DType dtype) {
  if (dtype == DType::kString) return dtype;
  return is_float(dtype) ? DType::kFloat32 : DType::kInt64;
}

/// What fills out a list, or stands for a feature that a record lacks. Empty if it must be there.
Tensor default_of(const ServedInput& input, const Shape& row) {
  const DType dtype = recorded_dtype(input.placeholder.dtype());
  const Shape shape = input.is_padded ? Shape() : row;
  const bool has_default = input.is_padded || (input.is_optional && dtype != DType::kInt64);
  if (dtype == DType::kString) {
    const Tensor empty = Tensor::from_strings(Strings(has_default ? shape.elements() : 0));
    return empty.view(empty.type().with_shape(has_default ? shape : Shape{0}));
  }
  const double filler = dtype == DType::kInt64 ? -1
                        : input.is_padded      ? 0
                                               : std::numeric_limits<double>::quiet_NaN();
  return Tensor::filled({dtype, has_default ? shape : Shape{0}}, filler);
}

/// Fills out `parsed`, whose width is that of the longest list, to `width`. A longer one fails.
std::string padded(TensorFlowWriter& w, const std::string& parsed, const Tensor& filler,
                   int64_t width) {
  const Setting integers{"T", DType::kInt32};
  const std::string shape = w.op("Shape", {parsed}, {{"T", filler.dtype()}});
  const std::string lacking = w.op("Sub", {w.indices({0, width}), shape}, {integers});
  const std::string margins = w.op("Mul", {w.indices({0, 0, 0, 1}, {2, 2}), lacking}, {integers});
  return w.op("PadV2", {parsed, margins, w.constant(filler)}, {{"T", filler.dtype()}});
}

void parse_examples(TensorFlowWriter& w, const std::string& examples,
                    const std::vector<ServedInput>& inputs) {
  Strings operands{examples, w.constant(Tensor::from_strings({}))};
  std::vector<Tensor> defaults;
  std::vector<DType> dtypes;
  std::vector<Shape> shapes;
  for (const ServedInput& input : inputs) {
    const Shape row = input.placeholder.shape().slice(1, input.placeholder.rank());
    const Tensor key = Tensor::from_strings({input.name});
    operands.push_back(w.constant(key.view(key.type().with_shape({}))));
    dtypes.push_back(defaults.emplace_back(default_of(input, row)).dtype());
    shapes.push_back(input.is_padded ? Shape{kUnknown} : row);
  }
  for (const Tensor& each : defaults) operands.push_back(w.constant(each));
  const Strings parsed = w.emit("ParseExample", operands,
                                {{"Nsparse", int64_t{0}},
                                 {"Ndense", static_cast<int64_t>(inputs.size())},
                                 {"sparse_types", std::vector<DType>()},
                                 {"Tdense", dtypes},
                                 {"dense_shapes", shapes}},
                                static_cast<int>(inputs.size()));
  for (size_t i = 0; i < inputs.size(); ++i) {
    const TensorType& type = inputs[i].placeholder.type();
    std::string x = parsed[i];
    if (inputs[i].is_padded) {
      x = padded(w, x, defaults[i], type.shape.slice(1, type.shape.rank()).elements());
      x = w.op("Reshape", {x, w.indices(type.shape.to_vector())}, {{"T", dtypes[i]}});
    }
    if (dtypes[i] != type.dtype) x = w.op("Cast", {x}, {{"SrcT", dtypes[i]}, {"DstT", type.dtype}});
    w.give(inputs[i].placeholder, x);
  }
}

/// The start of a signature that takes serialized examples. What `w` writes from now on reads
/// those.
ProtoWriter example_inputs(TensorFlowWriter& w, const ServedModel& model) {
  const TensorType type{DType::kString, {kUnknown}};
  const std::string examples = w.placeholder(type);
  w.start_again();
  parse_examples(w, examples, model.inputs);
  return ProtoWriter().entry({1, "inputs"}, "inputs", tensor_info(examples, type));
}

}  // namespace

SavedModel saved_model_of(const ServedModel& model,
                          const std::vector<ExportedSignature>& signatures,
                          const Response* response) {
  TensorFlowWriter writer(model.ops);
  ProtoWriter meta_graph;
  meta_graph.message({1, "meta_info_def"}, ProtoWriter().bytes({4, "tags"}, "serve"));
  std::map<std::string, ProtoWriter> written;
  for (const bool parses : {false, true}) {
    std::optional<ProtoWriter> inputs;
    for (const ExportedSignature& wanted : signatures) {
      if (wanted.parses_examples != parses) continue;
      if (!inputs) inputs = parses ? example_inputs(writer, model) : raw_inputs(writer, model);
      const ServingSignature served = wanted.method.empty()
                                          ? response->signature(writer.builder(), wanted.outputs)
                                          : ServingSignature{wanted.method, wanted.outputs};
      add_outputs(written[wanted.name] = *inputs, writer, served.outputs, served.method);
    }
  }
  writer.finish(meta_graph);
  for (const auto& [name, signature] : written)
    meta_graph.entry({5, "signature_def"}, name, signature);
  return {ProtoWriter()
              .integer({1, "saved_model_schema_version"}, 1)
              .message({2, "meta_graphs"}, meta_graph),
          writer.variables()};
}

}  // namespace tenterhook
