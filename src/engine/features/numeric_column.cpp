#include <utility>

#include "core/error.h"
#include "data/batch_layout.h"
#include "features/feature_column.h"

namespace tenterhook {
namespace {

Value is_present(Builder& b, const Value& x) {
  return x.dtype() == DType::kInt32 ? b.binary("NotEqual", x, kMissingInteger)
                                    : b.op("IsFinite", {x});
}

class NumericColumn final : public FeatureColumn {
 public:
  explicit NumericColumn(NumericColumnOptions options) : options_(std::move(options)) {}

  std::string name() const override { return options_.key; }

  Value dense(Graph& graph, const Features& features) const override {
    const Shape batched = Shape{kUnknown}.followed_by(options_.shape);
    const Value raw = graph.reshape(find_in(features), batched);
    Value x = graph.cast(raw, options_.dtype);
    if (!options_.default_value.empty()) {
      const Shape shape = options_.default_value.size() == 1 ? Shape() : options_.shape;
      const Tensor fallback = Tensor::from_values(options_.dtype, shape, options_.default_value);
      x = graph.where(is_present(graph, raw), x, graph.constant(fallback));
    }
    if (options_.normalizer) {
      x = options_.normalizer(graph, x);
      require(x.shape().is_compatible_with(batched), "The normalizer of column `", name(),
              "` must keep the shape ", batched, ", not give ", x.shape(), ".");
    }
    return graph.reshape(graph.cast(x, DType::kFloat32), {kUnknown, options_.shape.elements()});
  }

 private:
  const Value& find_in(const Features& features) const {
    const auto entry = features.find(options_.key);
    if (entry == features.end()) {
      fail(ErrorCode::kNotFound, "The features have no column `", name(), "`.");
    }
    const Value& x = entry->second;
    if (x.dtype() == DType::kString) {
      fail(ErrorCode::kBadData, "Column `", name(), "` holds strings, not numbers.");
    }
    const Shape row = x.shape().slice(1, x.rank());
    if (x.rank() == 0 || row.elements() != options_.shape.elements()) {
      fail(ErrorCode::kBadData, "Column `", name(), "` has shape ",
           row.rank() == 0 ? Shape{1} : row, " in each row, but its feature column has shape ",
           options_.shape, ".");
    }
    return x;
  }

  NumericColumnOptions options_;
};

}  // namespace

std::shared_ptr<const FeatureColumn> numeric_column(NumericColumnOptions options) {
  return std::make_shared<NumericColumn>(std::move(options));
}

}  // namespace tenterhook
