#pragma once

#include "io/protobuf.h"
#include "export/served_model.h"
#include "io/tensor_archive.h"

namespace tenterhook {

/// One way of calling an exported model.
struct ExportedSignature {
  std::string name;
  /// "predict", "classify" or "regress". If it is empty, the response chooses it and the outputs.
  std::string method;
  Predictions outputs;
  /// Whether it takes serialized examples in place of the raw inputs.
  bool parses_examples;
};

struct SavedModel {
  ProtoWriter message;
  /// What the graph restores from the bundle `variables/variables`.
  NamedTensors variables;
};

/// A SavedModel in the form that TensorFlow's estimators wrote: one graph, tagged `serve`.
/// `response` may be null if every signature has a method.
SavedModel saved_model_of(const ServedModel& model,
                          const std::vector<ExportedSignature>& signatures,
                          const Response* response);

}  // namespace tenterhook
