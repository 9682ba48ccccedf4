#include "bridge/graphs/fetch-tree.h"

#include <algorithm>

#include "bridge/graphs/handles.h"
#include "hooks/summaries.h"
#include "bridge/values/r-arrays.h"
#include "bridge/values/r-values.h"

namespace tenterhook {
namespace {

/// A character vector stands for the list of its strings, unless it is a single unnamed one.
bool is_branch(SEXP node) {
  if (TYPEOF(node) != STRSXP) return TYPEOF(node) == VECSXP;
  return XLENGTH(node) != 1 || !Rf_isNull(Rf_getAttrib(node, R_NamesSymbol));
}

}  // namespace

SEXP FetchTree::Leaf::unprotected_result(SEXP spare) const {
  if (!is_summary) return unprotected_r_array(*tensor, spare);
  SEXP bytes = PROTECT(Rf_allocVector(RAWSXP, static_cast<R_xlen_t>(summary.size())));
  std::copy(summary.begin(), summary.end(), RAW(bytes));
  Rf_setAttrib(bytes, R_ClassSymbol, PROTECT(Rf_mkString("tenterhook_summary")));
  UNPROTECT(2);
  return bytes;
}

SEXP FetchTree::rebuild(SEXP node, const Leaf*& next, SEXP spare) {
  if (Rf_isNull(node)) return R_NilValue;
  if (MAYBE_SHARED(spare)) spare = R_NilValue;
  if (!is_branch(node)) return next++->unprotected_result(spare);
  const bool fits = TYPEOF(spare) == VECSXP && XLENGTH(spare) == XLENGTH(node);
  SEXP list = PROTECT(fits ? spare : Rf_allocVector(VECSXP, XLENGTH(node)));
  for (R_xlen_t i = 0; i < XLENGTH(node); ++i) {
    SEXP old = VECTOR_ELT(list, i);
    SET_VECTOR_ELT(list, i,
                   TYPEOF(node) == STRSXP
                       ? next++->unprotected_result(MAYBE_SHARED(old) ? R_NilValue : old)
                       : rebuild(VECTOR_ELT(node, i), next, old));
  }
  SEXP names = Rf_getAttrib(node, R_NamesSymbol);
  if (Rf_getAttrib(list, R_NamesSymbol) != names) Rf_setAttrib(list, R_NamesSymbol, names);
  UNPROTECT(1);
  return list;
}

FetchTree::FetchTree(Graph& graph, SEXP fetches) : tree_(fetches) { flatten(graph, fetches, 0); }

void FetchTree::flatten(Graph& graph, SEXP node, int depth) {
  require(depth <= kMaxDepth, "Fetches can be nested at most ", kMaxDepth, " lists deep.");
  if (TYPEOF(node) == VECSXP) {
    for (SEXP child : as_elements(node)) flatten(graph, child, depth + 1);
  } else if (TYPEOF(node) == STRSXP) {
    for (const std::string& name : as_strings(node)) add_leaf(graph.find(name));
  } else if (!Rf_isNull(node)) {
    require(TYPEOF(node) == EXTPTRSXP,
            "A fetch must be a tensor, an operation, a name or a list of those, not of type ",
            Rf_type2char(TYPEOF(node)), ".");
    add_leaf(as_value(graph, node));
  }
}

void FetchTree::add_leaf(const Value& value) {
  Leaf& leaf = leaves_.emplace_back(Leaf{values_.size(), is_summary(value)});
  if (!leaf.is_summary) return values_.push_back(value);
  leaf.summary_parts = summary_parts(value);
  values_.insert(values_.end(), leaf.summary_parts.begin(), leaf.summary_parts.end());
}

void FetchTree::receive(const std::function<const Tensor&(size_t)>& result) {
  for (Leaf& leaf : leaves_) {
    if (leaf.is_summary) {
      leaf.summary = encode_summaries(leaf.summary_parts, [&](size_t part) -> const Tensor& {
        return result(leaf.first + part);
      });
    } else {
      leaf.tensor = &result(leaf.first);
    }
  }
}

SEXP FetchTree::unprotected_results(SEXP spare) const {
  const Leaf* next = leaves_.data();
  return rebuild(tree_, next, spare);
}

Feeds as_feeds(Graph& graph, SEXP feed_dict) {
  if (Rf_isNull(feed_dict)) return {};
  const std::vector<SEXP> values = as_elements(feed_dict);
  const Strings names = names_of(feed_dict);
  Feeds feeds;
  for (size_t i = 0; i < values.size(); ++i) {
    require(!names[i].empty(), "Each fed value needs the name of its tensor.");
    const Value target = graph.find(names[i]);
    feeds.push_back({target, as_fed_tensor(target, values[i])});
  }
  return feeds;
}

}  // namespace tenterhook
