#include "bridge/values/entry-points.h"
#include "bridge/graphs/nn-options.h"
#include "nn/attention.h"
#include "nn/convolution.h"
#include "nn/normalization.h"
#include "nn/recurrent.h"
#include "bridge/values/r-values.h"

// Each function takes the graph in which a layer lives, its input, its name there, and its options.

using namespace tenterhook;

namespace {

NormalizationOptions as_normalization(SEXP layer) {
  return {as_integer(field(layer, "axis")), as_number(field(layer, "epsilon")),
          as_optional_weight(field(layer, "gamma")), as_optional_weight(field(layer, "beta"))};
}

}  // namespace

SEXP cpp_dense(SEXP home, SEXP x, SEXP scope, SEXP layer) {
  const GraphPtr& graph = as_graph(home);
  const DenseOptions options{as_integer(field(layer, "units")),
                             as_transform(graph, field(layer, "activation")),
                             as_weight_options(field(layer, "kernel")),
                             as_optional_weight(field(layer, "bias")),
                             as_string(field(field(layer, "names"), "kernel")),
                             as_string(field(field(layer, "names"), "bias"))};
  return r_tensor(graph, dense(*graph, as_value(*graph, x), as_string(scope), options));
}

SEXP cpp_dropout(SEXP home, SEXP x, double rate, SEXP seed) {
  const GraphPtr& graph = as_graph(home);
  return r_tensor(graph, dropout(*graph, as_value(*graph, x), rate, as_optional_integer(seed)));
}

SEXP cpp_embedding(SEXP home, SEXP x, SEXP scope, SEXP layer) {
  const GraphPtr& graph = as_graph(home);
  return r_tensor(graph, embedding(*graph, as_value(*graph, x), as_string(scope),
                                   Shape(as_integers(field(layer, "shape"))),
                                   as_weight_options(field(layer, "embeddings"))));
}

SEXP cpp_reshape_layer(SEXP home, SEXP x, SEXP scope, SEXP shape) {
  const GraphPtr& graph = as_graph(home);
  const auto build = [&] {
    return Values{graph->reshape_rest(as_value(*graph, x), 1, Shape(as_integers(shape)))};
  };
  return r_tensor(graph, build_layer(*graph, as_string(scope), build)[0]);
}

SEXP cpp_convolution(SEXP home, SEXP x, SEXP scope, SEXP layer) {
  const GraphPtr& graph = as_graph(home);
  const ConvolutionOptions options{
      as_integer(field(layer, "filters")),       as_integers(field(layer, "kernel_size")),
      as_attrs(field(layer, "window")),          as_transform(graph, field(layer, "activation")),
      as_weight_options(field(layer, "kernel")), as_optional_weight(field(layer, "bias")),
      as_integer(field(layer, "groups")),        as_flag(field(layer, "is_transposed"))};
  return r_tensor(graph, convolution(*graph, as_value(*graph, x), as_string(scope), options));
}

SEXP cpp_pooling(SEXP home, SEXP x, SEXP scope, SEXP layer) {
  const GraphPtr& graph = as_graph(home);
  return r_tensor(graph, pooling(*graph, as_value(*graph, x), as_string(scope),
                                 as_string(field(layer, "op")), as_attrs(field(layer, "window"))));
}

// `training` is a flag or a tensor.
SEXP cpp_batch_normalization(SEXP home, SEXP x, SEXP scope, SEXP layer, SEXP training) {
  const GraphPtr& graph = as_graph(home);
  const bool is_flag = TYPEOF(training) == LGLSXP;
  const MovingStatistics moving{
      is_flag && as_flag(training), is_flag ? Value() : as_value(*graph, training),
      as_number(field(layer, "momentum")), as_recipe(field(layer, "first_mean")),
      as_recipe(field(layer, "first_variance"))};
  return r_tensor(graph, batch_normalization(*graph, as_value(*graph, x), as_string(scope),
                                             as_normalization(layer), moving));
}

SEXP cpp_layer_normalization(SEXP home, SEXP x, SEXP scope, SEXP layer) {
  const GraphPtr& graph = as_graph(home);
  return r_tensor(graph, layer_normalization(*graph, as_value(*graph, x), as_string(scope),
                                             as_normalization(layer)));
}

SEXP cpp_recurrent(SEXP home, SEXP x, SEXP scope, SEXP layer, SEXP lengths, SEXP initial_state) {
  const GraphPtr& graph = as_graph(home);
  const RecurrentOptions options{as_string(field(layer, "cell")),
                                 as_integer(field(layer, "units")),
                                 as_flag(field(layer, "is_reversed")),
                                 as_weight_options(field(layer, "kernel")),
                                 as_weight_options(field(layer, "recurrent_kernel")),
                                 as_optional_weight(field(layer, "bias")),
                                 as_flag(field(layer, "unit_forget_bias")),
                                 as_flag(field(layer, "return_sequences"))};
  return r_tensors(graph, recurrent(*graph, as_value(*graph, x), as_value(*graph, lengths),
                                    as_values(*graph, initial_state), as_string(scope), options));
}

SEXP cpp_attention(SEXP home, SEXP inputs, SEXP scope, SEXP layer) {
  const GraphPtr& graph = as_graph(home);
  const auto input = [&](const char* name) { return as_value(*graph, field(inputs, name)); };
  const AttentionInputs tensors{input("query"),      input("key"),      input("value"),
                                input("query_mask"), input("key_mask"), input("attention_mask"),
                                input("training")};
  const AttentionOptions options{
      as_integer(field(layer, "heads")),         as_integer(field(layer, "key_size")),
      as_integer(field(layer, "value_size")),    as_optional_integer(field(layer, "output_size")),
      as_weight_options(field(layer, "kernel")), as_optional_weight(field(layer, "bias")),
      as_flag(field(layer, "is_causal")),        as_number(field(layer, "dropout")),
      as_flag(field(layer, "returns_scores"))};
  return r_tensors(graph, multi_head_attention(*graph, tensors, as_string(scope), options));
}

const EntryPoints kLayersEntries{ENTRY(cpp_dense),
                                 ENTRY(cpp_dropout),
                                 ENTRY(cpp_embedding),
                                 ENTRY(cpp_reshape_layer),
                                 ENTRY(cpp_convolution),
                                 ENTRY(cpp_pooling),
                                 ENTRY(cpp_batch_normalization),
                                 ENTRY(cpp_layer_normalization),
                                 ENTRY(cpp_recurrent),
                                 ENTRY(cpp_attention)};
