#include "hooks/summaries.h"

#include "core/error.h"
#include "graph/op.h"
#include "io/protobuf.h"
#include "io/summary.h"

namespace tenterhook {

bool is_summary(const Value& value) { return value.is("Summary") || value.is("MergeSummary"); }

Values summary_parts(const Value& summary) {
  require(is_summary(summary), "`", summary.name(), "` is not a summary.");
  return summary.is("Summary") ? Values{summary} : summary.node->inputs;
}

std::string encode_summaries(const Values& parts,
                             const std::function<const Tensor&(size_t)>& value_of) {
  std::string encoded;
  for (size_t i = 0; i < parts.size(); ++i) {
    const Attrs& attrs = parts[i].node->attrs;
    const std::string& kind = attrs.string("kind");
    const std::string& tag = attrs.string("tag");
    const Tensor& value = value_of(i);
    if (kind == "scalar") {
      require(value.elements() == 1, "The summary `", tag, "` needs one number, not shape ",
              value.shape(), ".");
      encoded += scalar_summary(tag, value.at(0));
    } else if (kind == "histogram") {
      encoded += histogram_summary(tag, value);
    } else if (kind == "image") {
      encoded += image_summary(tag, value, attrs.integer("max_outputs"));
    } else {
      encoded += text_summary(tag, value);
    }
  }
  return encoded;
}

std::string encode_graph(const Values& roots) {
  enum { kNodes = 1, kName = 1, kOp = 2, kInputs = 3 };
  ProtoWriter graph;
  for (const Node* node : dependencies(roots)) {
    ProtoWriter message;
    message.bytes(kName, node->name).bytes(kOp, node->op.name);
    for (const Value& input : node->inputs)
      message.bytes(kInputs, (input.is_operation() ? "^" : "") + input.name());
    graph.message(kNodes, message);
  }
  return graph.encoded();
}

}  // namespace tenterhook
