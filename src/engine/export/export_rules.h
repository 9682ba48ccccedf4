#pragma once

#include <functional>
#include <string>

#include "core/registry.h"
#include "export/graph_writer.h"

namespace tenterhook {

/// Writes one node, whose inputs have the names `in`, and gives the names of its outputs.
using Rule = std::function<Strings(GraphWriter& w, const Node& node, const Strings& in)>;

struct ExportRule {
  ExportRule() = default;
  ExportRule(Rule for_saved_model, Rule for_onnx);
  TENTERHOOK_DECLARE_COPIES(ExportRule);

  Rule saved_model;
  Rule onnx;
};

/// By the name of our op.
const Registry<ExportRule>& export_rules();

}  // namespace tenterhook
