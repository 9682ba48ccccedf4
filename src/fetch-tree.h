#pragma once

#include <Rcpp/Lightest>
#include <functional>

#include "runtime/session.h"

namespace tenterhook {

/// Fetches as R writes them: a tensor, a name, or lists of those nested in any way. The engine sees
/// them flat, and their results go back to R in the same nesting and under the same names.
class FetchTree {
 public:
  static constexpr int kMaxDepth = 50;

  FetchTree() = default;
  FetchTree(const Graph& graph, SEXP fetches);

  const Values& values() const { return values_; }

  /// The results in the tree's shape; `results[i]` belongs to `values()[i]`. Calls R's allocator,
  /// so it belongs inside r_protect().
  SEXP unprotected_results(const Tensor* const* results) const;

 private:
  void flatten(const Graph& graph, SEXP node, int depth);

  Rcpp::RObject tree_;
  Values values_;
};

/// From a list of R values, named by the tensors that they feed.
Feeds as_feeds(const Graph& graph, SEXP feed_dict);

}  // namespace tenterhook
