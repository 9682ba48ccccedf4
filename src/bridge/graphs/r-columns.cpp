#include "bridge/graphs/r-columns.h"

#include <charconv>

#include "features/categorical_column.h"
#include "bridge/graphs/nn-options.h"
#include "bridge/values/r-arrays.h"
#include "bridge/values/r-values.h"

namespace tenterhook {
namespace {

std::vector<double> numbers_in(SEXP column, const char* name) {
  SEXP numbers = field(column, name);
  return Rf_isNull(numbers) ? std::vector<double>() : as_tensor(numbers, DType::kFloat64).values();
}

Shape shape_of(SEXP column) { return Shape(as_integers(field(column, "shape"))); }

NumericColumnOptions as_numeric_options(const GraphPtr& graph, SEXP column) {
  NumericColumnOptions options{as_string(field(column, "key")), shape_of(column)};
  if (as_string(field(column, "dtype")) == "float64") options.dtype = DType::kFloat64;
  options.default_value = numbers_in(column, "default_value");
  options.normalizer = as_transform(graph, field(column, "normalizer_fn"));
  options.center = numbers_in(column, "center");
  options.scale = numbers_in(column, "scale");
  options.lowest = numbers_in(column, "lowest");
  options.highest = numbers_in(column, "highest");
  options.is_precise = is_set(field(column, "is_precise"));
  return options;
}

uint64_t hash_key_of(SEXP column) {
  const std::string digits = as_string(field(column, "hash_key"));
  uint64_t key = 0;
  require(std::from_chars(digits.data(), digits.data() + digits.size(), key).ec == std::errc(),
          "`hash_key` must be a whole number from 0 to 2^64 - 1, not ", digits, ".");
  return key;
}

CategoricalPtr as_categorical_column(const GraphPtr& graph, SEXP column) {
  const std::string kind = as_string(field(column, "kind"));
  const std::string name = as_string(field(column, "name"));
  const auto integer = [column](const char* setting) { return as_integer(field(column, setting)); };
  if (kind == "vocabulary" || kind == "hash") {
    return vocabulary_column(name, as_string(field(column, "entry")),
                             as_strings(field(column, "vocabulary")), integer("hash_buckets"),
                             as_optional_integer(field(column, "default_value")).value_or(-1));
  }
  if (kind == "identity") {
    return identity_column(name, as_string(field(column, "entry")), integer("num_buckets"),
                           as_optional_integer(field(column, "default_value")));
  }
  if (kind == "bucketized") {
    SEXP source = field(column, "column");
    return bucketized_column(name, numeric_column(as_numeric_options(graph, source)),
                             shape_of(source).elements(), numbers_in(column, "boundaries"));
  }
  if (kind == "weighted") {
    return weighted_column(name, as_categorical_column(graph, field(column, "column")),
                           as_string(field(column, "entry")));
  }
  require(kind == "crossed", "There is no categorical column of kind `", kind, "`.");
  std::vector<CategoricalPtr> columns;
  std::vector<RawKey> raw_keys;
  for (SEXP key : as_elements(field(column, "keys"))) {
    if (as_string(field(key, "kind")) == "raw") {
      raw_keys.push_back({as_string(field(key, "entry")), as_flag(field(key, "holds_integers"))});
    } else {
      columns.push_back(as_categorical_column(graph, key));
    }
  }
  return crossed_column(name, columns, raw_keys, integer("hash_buckets"), hash_key_of(column));
}

EmbeddingOptions as_embedding_options(SEXP column) {
  const std::map<std::string, Combiner> combiners{
      {"sum", Combiner::kSum}, {"mean", Combiner::kMean}, {"sqrtn", Combiner::kSqrtN}};
  const auto combiner = combiners.find(as_string(field(column, "combiner")));
  require(combiner != combiners.end(), "An embedding has an unknown combiner.");
  return {as_integer(field(column, "dimension")), as_weight_options(column), combiner->second,
          as_optional_number(field(column, "max_norm"))};
}

NumericEmbeddingOptions as_numeric_embedding_options(const GraphPtr& graph, SEXP column) {
  NumericEmbeddingOptions options{as_feature_columns(graph, field(column, "keys")), {}};
  for (SEXP own : as_elements(field(column, "boundaries"))) {
    options.boundaries.push_back(as_tensor(own, DType::kFloat64).values());
  }
  options.dimension = as_optional_integer(field(column, "dimension")).value_or(0);
  if (options.dimension > 0) options.weights = as_weight_options(column);
  options.is_standardized = is_set(field(column, "is_standardized"));
  return options;
}

FeatureColumnPtr as_feature_column(const GraphPtr& graph, SEXP column) {
  const std::string kind = as_string(field(column, "kind"));
  const std::string name = as_string(field(column, "name"));
  if (kind == "numeric") return numeric_column(as_numeric_options(graph, column));
  if (kind == "missing") return missing_column(name, as_numeric_options(graph, column));
  if (kind == "numeric_embedding") {
    return numeric_embedding_column(name, as_numeric_embedding_options(graph, column));
  }
  if (kind == "absence") {
    return absence_column(name, as_categorical_column(graph, field(column, "column")));
  }
  if (kind != "indicator" && kind != "embedding") return as_categorical_column(graph, column);
  const CategoricalPtr inner = as_categorical_column(graph, field(column, "column"));
  return kind == "indicator" ? indicator_column(name, inner)
                             : embedding_column(name, inner, as_embedding_options(column));
}

}  // namespace

FeatureColumns as_feature_columns(const GraphPtr& graph, SEXP columns) {
  FeatureColumns result;
  for (SEXP column : as_elements(columns)) result.push_back(as_feature_column(graph, column));
  return result;
}

Features as_features(Graph& graph, SEXP named_tensors) {
  const Strings names = names_of(named_tensors);
  const Values values = as_values(graph, named_tensors);
  Features features;
  for (size_t i = 0; i < values.size(); ++i) features.emplace(names[i], values[i]);
  return features;
}

}  // namespace tenterhook
