#include <utility>

#include "core/error.h"
#include "features/feature_column.h"

namespace tenterhook {
namespace {

/// Is nearly `x` within one standard deviation, and never leaves the range from -3 to 3.
Value squashed(Builder& b, const Value& x) {
  const Value bounded = b.clip(x, -1e6, 1e6);
  return b.div(bounded, b.op("Sqrt", {b.add(b.mul(b.mul(bounded, bounded), 1.0 / 9), 1)}));
}

class NumericEmbeddingColumn final : public FeatureColumn {
 public:
  NumericEmbeddingColumn(std::string name, NumericEmbeddingOptions options)
      : FeatureColumn(std::move(name)), options_(std::move(options)) {}

  Value dense(Graph& graph, const Features& features) const override {
    Value x = graph.concat(dense_matrices(graph, features, options_.columns), 1);
    x = graph.cast(x, DType::kFloat32);
    if (options_.is_standardized) x = squashed(graph, x);
    require(x.shape()[1] == static_cast<int64_t>(options_.boundaries.size()), "Column `", name(),
            "` needs boundaries for each of its values.");
    std::vector<double> sources;
    std::vector<double> starts;
    std::vector<double> widths;
    std::vector<double> means;
    for (size_t source = 0; source < options_.boundaries.size(); ++source) {
      const std::vector<double>& own = options_.boundaries[source];
      for (size_t i = 1; i < own.size(); ++i) {
        sources.push_back(static_cast<double>(source));
        starts.push_back(own[i - 1]);
        widths.push_back(own[i] - own[i - 1]);
        means.push_back(1 - (static_cast<double>(i) - 0.5) / static_cast<double>(own.size() - 1));
      }
    }
    const auto count = static_cast<int64_t>(sources.size());
    if (count == 0) return x;
    const auto row = [&](const std::vector<double>& values, DType dtype = DType::kFloat32) {
      return graph.constant(Tensor::from_values(dtype, {count}, values));
    };
    const Value spread = graph.gather(x, row(sources, DType::kInt32), 1);
    Value progress = graph.clip(graph.div(graph.sub(spread, row(starts)), row(widths)), 0, 1);
    if (options_.is_standardized) {
      // Small values make a network try smooth functions first.
      return graph.concat({x, graph.mul(graph.sub(progress, row(means)), 0.3)}, 1);
    }
    if (options_.dimension == 0) return progress;
    const TensorType type{DType::kFloat32, {count, options_.dimension}};
    return graph.matmul(
        progress, shared_weight(graph, name() + "/embedding_weights", type, options_.weights));
  }

 private:
  NumericEmbeddingOptions options_;
};

}  // namespace

FeatureColumnPtr numeric_embedding_column(std::string name, NumericEmbeddingOptions options) {
  return std::make_shared<NumericEmbeddingColumn>(std::move(name), std::move(options));
}

}  // namespace tenterhook
