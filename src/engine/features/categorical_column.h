#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "features/feature_column.h"
#include "nn/bags.h"

// In each factory, `key` names an entry of the Features and `name` is the column's own.

namespace tenterhook {

/// A column that gives each example any number of ids. A linear model takes it as it is; an input
/// layer needs it as an indicator or an embedding.
class CategoricalColumn : public FeatureColumn {
 public:
  CategoricalColumn(std::string name, int64_t buckets)
      : FeatureColumn(std::move(name)), buckets_(buckets) {}

  /// The number of ids.
  int64_t buckets() const { return buckets_; }
  virtual Bag bag(Graph& graph, const Features& features) const = 0;

  Value dense(Graph& graph, const Features& features) const override;
  const CategoricalColumn* categorical() const final { return this; }

 private:
  int64_t buckets_;
};

using CategoricalPtr = std::shared_ptr<const CategoricalColumn>;

/// See the op LookUp. With no vocabulary, it is a column of hash buckets.
CategoricalPtr vocabulary_column(std::string name, std::string key, Strings vocabulary,
                                 int64_t hash_buckets, int64_t default_id);

/// Integers as their own ids. -1 is absent; any other value outside the buckets takes `default_id`.
CategoricalPtr identity_column(std::string name, std::string key, int64_t buckets,
                               std::optional<int64_t> default_id);

/// Unlike other categorical columns, it can go straight into an input layer, as its indicator.
CategoricalPtr bucketized_column(std::string name, FeatureColumnPtr source, int64_t source_width,
                                 const std::vector<double>& boundaries);

struct RawKey {
  std::string key;
  /// Whether strings there are the decimal text of integers.
  bool holds_integers = false;
};

/// `columns` are hashed before `raw_keys`. A `hash_key` of 0 stands for TensorFlow's default.
CategoricalPtr crossed_column(std::string name, std::vector<CategoricalPtr> columns,
                              std::vector<RawKey> raw_keys, int64_t buckets, uint64_t hash_key);

CategoricalPtr weighted_column(std::string name, CategoricalPtr column, std::string weight_key);

/// How often each id occurs, or the sum of its weights.
FeatureColumnPtr indicator_column(std::string name, CategoricalPtr column);

/// Is 1 for an example that has none of the ids, and 0 for any other.
FeatureColumnPtr absence_column(std::string name, CategoricalPtr column);

struct EmbeddingOptions {
  int64_t dimension;
  WeightOptions weights;
  Combiner combiner = Combiner::kMean;
  std::optional<double> max_norm = std::nullopt;
};

/// Its variable is `<name>/embedding_weights`, in the current scope.
FeatureColumnPtr embedding_column(std::string name, CategoricalPtr column,
                                  EmbeddingOptions options);

}  // namespace tenterhook
