#pragma once

#include <functional>
#include <string>

#include "graph/node.h"

namespace tenterhook {

/// Whether a value is a Summary or a MergeSummary.
bool is_summary(const Value& value);

/// The Summary values that `summary` is or merges. Fetch these, and pass their values to
/// encode_summaries().
Values summary_parts(const Value& summary);

/// One Summary message for `parts`; `value_of(i)` gives the value of part `i`.
std::string encode_summaries(const Values& parts,
                             const std::function<const Tensor&(size_t)>& value_of);

/// What `roots` depend on, as a GraphDef message with enough in it for TensorBoard to draw.
std::string encode_graph(const Values& roots);

}  // namespace tenterhook
