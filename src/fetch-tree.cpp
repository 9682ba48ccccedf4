#include "fetch-tree.h"

#include "handles.h"
#include "r-arrays.h"
#include "r-values.h"

namespace tenterhook {
namespace {

/// A character vector stands for the list of its strings, unless it is a single unnamed one.
bool is_branch(SEXP node) {
  if (TYPEOF(node) != STRSXP) return TYPEOF(node) == VECSXP;
  return XLENGTH(node) != 1 || !Rf_isNull(Rf_getAttrib(node, R_NamesSymbol));
}

SEXP rebuild(SEXP node, const Tensor* const*& next) {
  if (Rf_isNull(node)) return R_NilValue;
  if (!is_branch(node)) return unprotected_r_array(**next++);
  SEXP list = PROTECT(Rf_allocVector(VECSXP, XLENGTH(node)));
  for (R_xlen_t i = 0; i < XLENGTH(node); ++i) {
    SET_VECTOR_ELT(list, i,
                   TYPEOF(node) == STRSXP ? unprotected_r_array(**next++)
                                          : rebuild(VECTOR_ELT(node, i), next));
  }
  Rf_setAttrib(list, R_NamesSymbol, Rf_getAttrib(node, R_NamesSymbol));
  UNPROTECT(1);
  return list;
}

}  // namespace

FetchTree::FetchTree(const Graph& graph, SEXP fetches) : tree_(fetches) {
  flatten(graph, fetches, 0);
}

void FetchTree::flatten(const Graph& graph, SEXP node, int depth) {
  require(depth <= kMaxDepth, "Fetches can be nested at most ", kMaxDepth, " lists deep.");
  if (TYPEOF(node) == VECSXP) {
    for (SEXP child : as_elements(node)) flatten(graph, child, depth + 1);
  } else if (TYPEOF(node) == STRSXP) {
    for (const std::string& name : as_strings(node)) values_.push_back(graph.find(name));
  } else if (!Rf_isNull(node)) {
    require(TYPEOF(node) == EXTPTRSXP,
            "A fetch must be a tensor, an operation, a name or a list of those, not of type ",
            Rf_type2char(TYPEOF(node)), ".");
    values_.push_back(as_value(graph, node));
  }
}

SEXP FetchTree::unprotected_results(const Tensor* const* results) const {
  return rebuild(tree_, results);
}

Feeds as_feeds(const Graph& graph, SEXP feed_dict) {
  if (Rf_isNull(feed_dict)) return {};
  const std::vector<SEXP> values = as_elements(feed_dict);
  const Strings names = names_of(feed_dict);
  Feeds feeds;
  for (size_t i = 0; i < values.size(); ++i) {
    require(!names[i].empty(), "Each fed value needs the name of its tensor.");
    const Value target = graph.find(names[i]);
    feeds.push_back({target, as_tensor_for(target, values[i])});
  }
  return feeds;
}

}  // namespace tenterhook
