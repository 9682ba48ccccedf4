#pragma once

#include <functional>
#include <string>
#include <vector>

#include "runtime/session.h"
#include "bridge/values/r-object.h"

namespace tenterhook {

/// Fetches as R writes them: a tensor, a name, or lists of those nested in any way. The engine sees
/// them flat, and their results go back to R in the same nesting and under the same names. A
/// summary goes back encoded, as a raw vector.
class FetchTree {
 public:
  static constexpr int kMaxDepth = 50;

  FetchTree() = default;
  FetchTree(Graph& graph, SEXP fetches);

  const Values& values() const { return values_; }

  /// Takes the results of a run: `result(i)` is that of `values()[i]`, and must stay valid.
  void receive(const std::function<const Tensor&(size_t)>& result);

  /// The received results in the tree's shape. Calls R's allocator, so it belongs inside
  /// r_protect(). `spare` is an earlier result that the caller holds in a list. Those parts of it
  /// that nothing else holds may be overwritten.
  SEXP unprotected_results(SEXP spare = R_NilValue) const;

 private:
  struct Leaf {
    size_t first;
    bool is_summary;
    Values summary_parts = {};
    const Tensor* tensor = nullptr;
    std::string summary = {};

    SEXP unprotected_result(SEXP spare) const;
  };

  void flatten(Graph& graph, SEXP node, int depth);
  void add_leaf(const Value& value);
  static SEXP rebuild(SEXP node, const Leaf*& next, SEXP spare);

  RObject tree_;
  Values values_;
  std::vector<Leaf> leaves_;
};

/// From a list of R values, named by the tensors that they feed.
Feeds as_feeds(Graph& graph, SEXP feed_dict);

}  // namespace tenterhook
