#include "fetch-tree.h"
#include "handles.h"
#include "r-eager.h"
#include "r-values.h"

using namespace tenterhook;

// [[Rcpp::export(rng = false)]]
SEXP cpp_eager_graph() {
  return guarded([] { return make_handle(GraphHandle{eager_graph()}); });
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_eager_layer_graph() {
  return guarded([] { return make_handle(GraphHandle{eager_graph()->for_layer()}); });
}

// [[Rcpp::export(rng = false)]]
bool cpp_tensor_is_eager(SEXP tensor) {
  return guarded([&] { return graph_of(tensor)->is_eager(); });
}

// What a session would give for it: an array, or an encoded summary.
// [[Rcpp::export(rng = false)]]
SEXP cpp_eager_value(SEXP tensor) {
  return guarded([&] {
    FetchTree tree(*eager_graph(), tensor);
    std::vector<Tensor> results;
    for (const Value& value : tree.values()) results.push_back(eager_graph()->read(value));
    tree.receive([&results](size_t i) -> const Tensor& { return results[i]; });
    return r_protect([&tree] { return tree.unprotected_results(); });
  });
}

// An eager tensor as a constant of `graph`, if that is still open; any other tensor as it is.
// [[Rcpp::export(rng = false)]]
SEXP cpp_capture(SEXP graph, SEXP tensor) {
  return guarded([&]() -> Rcpp::RObject {
    const GraphPtr& builder = as_graph(graph);
    if (!graph_of(tensor)->is_eager() || builder->is_finalized()) return tensor;
    const Value& value = from_handle<TensorHandle>(tensor).value;
    // As a constant, a variable would never be trained.
    if (value.is("Variable")) builder->check_owns(value);
    return r_tensor(builder, builder->constant(eager_graph()->read(value)));
  });
}
