#include <utility>

#include "core/error.h"
#include "features/feature_column.h"

namespace tenterhook {
namespace {

Value for_each_element(Builder& b, const NumericColumnOptions& options,
                       const std::vector<double>& values) {
  const Shape shape = values.size() == 1 ? Shape() : options.shape;
  return b.constant(Tensor::from_values(options.dtype, shape, values));
}

Value is_present(Builder& b, const Value& x, const NumericColumnOptions& options) {
  if (x.dtype() == DType::kInt32) return b.binary("NotEqual", x, kMissingInteger);
  if (x.dtype() == DType::kInt64) return b.less(-0x1p63, b.cast(x, DType::kFloat64));
  if (options.lowest.empty()) return b.op("IsFinite", {x});
  // Another column of the same feature may have had it read in another dtype.
  const Value own = b.cast(x, options.dtype);
  return b.op("LogicalAnd", {b.less(for_each_element(b, options, options.lowest), own),
                             b.less(own, for_each_element(b, options, options.highest))});
}

/// A numeric feature, in the shape that its column declares.
Value find_numbers(Graph& graph, const Features& features, const std::string& key,
                   const Shape& shape) {
  const Value& x = find_feature(features, key);
  if (x.dtype() == DType::kString)
    fail(ErrorCode::kBadData, "Column `", key, "` holds strings, not numbers.");
  const Shape row = x.shape().slice(1, x.rank());
  if (x.rank() == 0 || row.elements() != shape.elements()) {
    fail(ErrorCode::kBadData, "Column `", key, "` has shape ", row.rank() == 0 ? Shape{1} : row,
         " in each row, but its feature column has shape ", shape, ".");
  }
  return graph.reshape(x, Shape{kUnknown}.followed_by(shape));
}

Value as_matrix(Graph& graph, const Value& x, const NumericColumnOptions& options) {
  return graph.reshape(graph.cast(x, options.is_precise ? options.dtype : DType::kFloat32),
                       {kUnknown, options.shape.elements()});
}

class NumericColumn final : public FeatureColumn {
 public:
  explicit NumericColumn(NumericColumnOptions options)
      : FeatureColumn(options.key), options_(std::move(options)) {}

  Value dense(Graph& graph, const Features& features) const override {
    const auto constant = [&](const std::vector<double>& values) {
      return for_each_element(graph, options_, values);
    };
    const Value raw = find_numbers(graph, features, options_.key, options_.shape);
    Value x = graph.cast(raw, options_.dtype);
    if (!options_.default_value.empty())
      x = graph.where(is_present(graph, raw, options_), x, constant(options_.default_value));
    if (options_.normalizer) {
      x = options_.normalizer(graph, x);
      require(x.shape().is_compatible_with(raw.shape()), "The normalizer of column `", name(),
              "` must keep the shape ", raw.shape(), ", not give ", x.shape(), ".");
    }
    if (!options_.center.empty()) x = graph.sub(x, constant(options_.center));
    if (!options_.scale.empty()) x = graph.div(x, constant(options_.scale));
    return as_matrix(graph, x, options_);
  }

  const NumericColumnOptions& options() const { return options_; }

 private:
  NumericColumnOptions options_;
};

class MissingColumn final : public FeatureColumn {
 public:
  MissingColumn(std::string name, NumericColumnOptions options)
      : FeatureColumn(std::move(name)), options_(std::move(options)) {}

  Value dense(Graph& graph, const Features& features) const override {
    const Value x = find_numbers(graph, features, options_.key, options_.shape);
    return as_matrix(graph, graph.op("LogicalNot", {is_present(graph, x, options_)}), options_);
  }

 private:
  NumericColumnOptions options_;
};

/// Returns the options of a column that fit() has standardised in its result's dtype, or null.
const NumericColumnOptions* standardized(const FeatureColumn& column, const Features& features) {
  const auto* numeric = dynamic_cast<const NumericColumn*>(&column);
  if (numeric == nullptr) return nullptr;
  const NumericColumnOptions& options = numeric->options();
  const bool is_plain =
      options.dtype == (options.is_precise ? DType::kFloat64 : DType::kFloat32) &&
      !options.normalizer && options.lowest.empty() &&
      is_float(find_feature(features, options.key).dtype()) &&
      (options.is_precise || find_feature(features, options.key).dtype() == options.dtype);
  const auto count = static_cast<size_t>(options.shape.elements());
  return is_plain && options.default_value.size() == count && options.center.size() == count &&
                 options.scale.size() == count
             ? &options
             : nullptr;
}

}  // namespace

Values dense_matrices(Graph& graph, const Features& features, const FeatureColumns& columns,
                      Integers* widths) {
  Values matrices;
  Values neighbours;
  NumericColumnOptions joined{"joined", {}};
  const auto finish_neighbours = [&] {
    if (neighbours.empty()) return;
    joined.shape = {static_cast<int64_t>(joined.center.size())};
    const NumericColumn column(std::exchange(joined, {"joined", {}}));
    matrices.push_back(column.dense(graph, {{"joined", graph.concat(neighbours, 1)}}));
    neighbours.clear();
  };
  const auto append = [](std::vector<double>& to, const std::vector<double>& values) {
    to.insert(to.end(), values.begin(), values.end());
  };
  for (const auto& column : columns) {
    const NumericColumnOptions* own = standardized(*column, features);
    if (own == nullptr) {
      finish_neighbours();
      matrices.push_back(column->dense(graph, features));
    } else {
      const Value numbers = find_numbers(graph, features, own->key, own->shape);
      neighbours.push_back(as_matrix(graph, numbers, *own));
      joined.dtype = own->dtype;
      joined.is_precise = own->is_precise;
      append(joined.default_value, own->default_value);
      append(joined.center, own->center);
      append(joined.scale, own->scale);
    }
    if (widths != nullptr)
      widths->push_back((own == nullptr ? matrices : neighbours).back().shape()[1]);
  }
  finish_neighbours();
  return matrices;
}

FeatureColumnPtr numeric_column(NumericColumnOptions options) {
  return std::make_shared<NumericColumn>(std::move(options));
}

FeatureColumnPtr missing_column(std::string name, NumericColumnOptions options) {
  return std::make_shared<MissingColumn>(std::move(name), std::move(options));
}

}  // namespace tenterhook
