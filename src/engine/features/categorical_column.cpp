#include "features/categorical_column.h"

#include <functional>
#include <utility>

#include "core/error.h"
#include "ops/categorical.h"

namespace tenterhook {
namespace {

using BagBuilder = std::function<Bag(Graph& graph, const Features& features)>;

class BuiltColumn : public CategoricalColumn {
 public:
  BuiltColumn(std::string name, int64_t buckets, BagBuilder build)
      : CategoricalColumn(std::move(name), buckets), build_(std::move(build)) {}

  Bag bag(Graph& graph, const Features& features) const final { return build_(graph, features); }

 private:
  BagBuilder build_;
};

Value counts_of(Graph& graph, const CategoricalColumn& column, const Features& features) {
  const Bag bag = column.bag(graph, features);
  return graph.op("CountIds", bag.weights ? Values{bag.ids, bag.weights} : Values{bag.ids},
                  {{"depth", column.buckets()}});
}

class BucketizedColumn final : public BuiltColumn {
 public:
  using BuiltColumn::BuiltColumn;

  Value dense(Graph& graph, const Features& features) const override {
    return counts_of(graph, *this, features);
  }
};

class IndicatorColumn final : public FeatureColumn {
 public:
  IndicatorColumn(std::string name, CategoricalPtr column)
      : FeatureColumn(std::move(name)), column_(std::move(column)) {}

  Value dense(Graph& graph, const Features& features) const override {
    return counts_of(graph, *column_, features);
  }
  const CategoricalColumn* categorical() const override { return column_.get(); }

 private:
  CategoricalPtr column_;
};

class EmbeddingColumn final : public FeatureColumn {
 public:
  EmbeddingColumn(std::string name, CategoricalPtr column, EmbeddingOptions options)
      : FeatureColumn(std::move(name)), column_(std::move(column)), options_(std::move(options)) {}

  Value dense(Graph& graph, const Features& features) const override {
    const TensorType type{DType::kFloat32, {column_->buckets(), options_.dimension}};
    const Value table = shared_weight(graph, name() + "/embedding_weights", type, options_.weights);
    return embed(graph, table, column_->bag(graph, features), options_.combiner, options_.max_norm);
  }

 private:
  CategoricalPtr column_;
  EmbeddingOptions options_;
};

class AbsenceColumn final : public FeatureColumn {
 public:
  AbsenceColumn(std::string name, CategoricalPtr column)
      : FeatureColumn(std::move(name)), column_(std::move(column)) {}

  Value dense(Graph& graph, const Features& features) const override {
    const Value highest = graph.reduce("Max", column_->bag(graph, features).ids, {1}, true);
    return graph.cast(graph.less(highest, 0), DType::kFloat32);
  }

 private:
  CategoricalPtr column_;
};

/// A feature with a row for each example, whatever its shape there.
Value matrix_of(Graph& graph, const Features& features, const std::string& key) {
  const Value& x = find_feature(features, key);
  const Shape row = x.shape().slice(1, x.rank());
  require(x.rank() > 0 && row.is_known(), "Column `", key, "` can't have shape ", x.shape(), ".");
  return graph.reshape(x, {kUnknown, row.elements()});
}

Value as_integers(Graph& graph, const Value& x) {
  return x.dtype() == DType::kString || is_integer(x.dtype()) ? x : graph.cast(x, DType::kInt64);
}

}  // namespace

Value CategoricalColumn::dense(Graph& /*graph*/, const Features& /*features*/) const {
  fail(ErrorCode::kInvalidArgument, "An input layer can't take the categorical column `", name(),
       "`.\nWrap it in column_indicator() or column_embedding().");
}

CategoricalPtr vocabulary_column(std::string name, std::string key, Strings vocabulary,
                                 int64_t hash_buckets, int64_t default_id) {
  const int64_t buckets = static_cast<int64_t>(vocabulary.size()) + hash_buckets;
  const Attrs settings{{"vocabulary", Tensor::from_strings(std::move(vocabulary))},
                       {"hash_buckets", hash_buckets},
                       {"default_id", default_id},
                       {"column", name}};
  return std::make_shared<BuiltColumn>(
      std::move(name), buckets,
      [settings, key = std::move(key)](Graph& graph, const Features& features) {
        return Bag{
            graph.op("LookUp", {as_integers(graph, matrix_of(graph, features, key))}, settings)};
      });
}

CategoricalPtr identity_column(std::string name, std::string key, int64_t buckets,
                               std::optional<int64_t> default_id) {
  const auto build = [=, key = std::move(key)](Graph& graph, const Features& features) {
    const Value x = as_integers(graph, matrix_of(graph, features, key));
    const auto limit = static_cast<double>(buckets);
    // With no default, a value that is too large stays so, and fails in any table.
    const Value low = graph.where(graph.binary("Equal", x, -1), graph.scalar(x.dtype(), kAbsentId),
                                  static_cast<double>(default_id.value_or(kUnlistedId)));
    const Value high =
        graph.where(graph.less(x, limit), x, static_cast<double>(default_id.value_or(buckets)));
    return Bag{graph.cast(graph.where(graph.less(x, 0), low, high), DType::kInt32)};
  };
  return std::make_shared<BuiltColumn>(std::move(name), buckets, build);
}

CategoricalPtr bucketized_column(std::string name, FeatureColumnPtr source, int64_t source_width,
                                 const std::vector<double>& boundaries) {
  const auto count = static_cast<int64_t>(boundaries.size());
  const Attrs settings{{"boundaries", Tensor::from_values(DType::kFloat64, {count}, boundaries)}};
  return std::make_shared<BucketizedColumn>(
      std::move(name), source_width * (count + 1),
      [settings, source = std::move(source)](Graph& graph, const Features& features) {
        return Bag{graph.op("Bucketize", {source->dense(graph, features)}, settings)};
      });
}

CategoricalPtr crossed_column(std::string name, std::vector<CategoricalPtr> columns,
                              std::vector<RawKey> raw_keys, int64_t buckets, uint64_t hash_key) {
  constexpr uint64_t kDefaultHashKey = 0xDECAFCAFFE;
  const auto seed = static_cast<int64_t>(hash_key == 0 ? kDefaultHashKey : hash_key);
  const auto build = [=, columns = std::move(columns), raw_keys = std::move(raw_keys)](
                         Graph& graph, const Features& features) {
    Values inputs;
    Strings kinds(columns.size(), "ids");
    for (const CategoricalPtr& column : columns) inputs.push_back(column->bag(graph, features).ids);
    for (const RawKey& raw : raw_keys) {
      inputs.push_back(as_integers(graph, matrix_of(graph, features, raw.key)));
      kinds.emplace_back(raw.holds_integers ? "integers" : "text");
    }
    return Bag{graph.op(
        "Cross", inputs,
        {{"kinds", kinds}, {"hash_buckets", buckets}, {"hash_key", seed}, {"column", name}})};
  };
  return std::make_shared<BuiltColumn>(std::move(name), buckets, build);
}

CategoricalPtr weighted_column(std::string name, CategoricalPtr column, std::string weight_key) {
  const int64_t buckets = column->buckets();
  const auto build = [column = std::move(column), key = std::move(weight_key), name](
                         Graph& graph, const Features& features) {
    const Value ids = column->bag(graph, features).ids;
    const Value weights = graph.cast(matrix_of(graph, features, key), DType::kFloat32);
    if (!weights.shape().is_compatible_with(ids.shape())) {
      fail(ErrorCode::kBadData, "Column `", name, "` has ", ids.shape()[1],
           " values in a row, but ", weights.shape()[1], " weights.");
    }
    return Bag{ids, weights};
  };
  return std::make_shared<BuiltColumn>(std::move(name), buckets, build);
}

FeatureColumnPtr indicator_column(std::string name, CategoricalPtr column) {
  return std::make_shared<IndicatorColumn>(std::move(name), std::move(column));
}

FeatureColumnPtr absence_column(std::string name, CategoricalPtr column) {
  return std::make_shared<AbsenceColumn>(std::move(name), std::move(column));
}

FeatureColumnPtr embedding_column(std::string name, CategoricalPtr column,
                                  EmbeddingOptions options) {
  return std::make_shared<EmbeddingColumn>(std::move(name), std::move(column), std::move(options));
}

}  // namespace tenterhook
