#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "graph/graph.h"

namespace tenterhook {

/// A function, as graph, that is a setting of a node such as a loop. Its results are computed from
/// its parameters and from constants alone, so everything else that it reads is an input of the
/// node.
struct Subgraph {
  const OpRegistry& ops;
  Values parameters;
  Values results;

  /// Builds a copy of the function on `arguments`, and returns its results.
  Values call(Builder& b, const Values& arguments) const;
  /// The types of the results for arguments of these types.
  Types result_types(const Types& arguments) const;
};

Types types_of(const Values& values);

using SubgraphBody = std::function<Values(Builder& b, const Values& parameters)>;
SubgraphPtr make_subgraph(const OpRegistry& ops, const Types& parameters, const SubgraphBody& body);

/// Code that was built in a graph, on placeholders that stand for its parameters.
struct TracedCode {
  /// A node that was made just before the code.
  Value start;
  Values parameters;
  /// The results of each of the functions that the code consists of.
  std::vector<Values> results;
  /// For the body of a loop, the int64 parameter that counts its rounds. Each round then draws its
  /// own random numbers, and whatever no round changes is computed once, outside.
  Value round = {};
};

/// Functions that all take the code's own parameters, and after them the `captured` values.
struct Closure {
  std::vector<SubgraphPtr> functions;
  Values captured;
};

/// Throws if the code writes to a variable or has a summary, which only a whole step can do.
Closure close_over(const Graph& graph, const TracedCode& code);

}  // namespace tenterhook
