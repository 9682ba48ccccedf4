#include "estimator/predictor.h"

#include <utility>

#include "core/error.h"

namespace tenterhook {

Predictor::Predictor(std::shared_ptr<Graph> graph, const SessionOptions& options,
                     BatchLayout layout, Values blocks, Value output)
    : session_(std::move(graph), options),
      layout_(std::move(layout)),
      blocks_(std::move(blocks)),
      outputs_{std::move(output)},
      block_types_(layout_.blocks()) {}

void Predictor::set_dictionary(size_t column, Dictionary dictionary) {
  block_types_.at(layout_.place(column).block).dictionary = std::move(dictionary);
}

void Predictor::run(std::vector<ColumnData> data, int64_t rows, Host& host,
                    const std::function<void(const Tensor&)>& on_batch) {
  constexpr int64_t kBatchRows = 512;
  if (source_ && source_->rows() == rows) {
    source_->replace_data(std::move(data));
  } else {
    source_.emplace(layout_, std::move(data), rows, Batching{kBatchRows, 1, false});
  }
  TableSource& source = *source_;
  source.start(host, 0, 0);
  while (const int64_t count = source.next()) {
    Feeds feeds;
    for (size_t i = 0; i < blocks_.size(); ++i) {
      const TensorType& row = block_types_[i];
      feeds.push_back({blocks_[i], source.blocks()[i].view(row.with_shape({count, row.shape[0]}))});
    }
    Plan& plan = *session_.prepare(outputs_, 1, feeds);
    session_.execute(plan);
    const Shape& shape = plan.result(0).shape();
    require(shape.rank() > 0 && shape[0] == count, "The prediction has shape ", shape,
            " for a batch of ", count, " rows.\nIts first dimension must be the batch.");
    on_batch(plan.result(0));
    if (source.has_next()) host.check_interrupt();
  }
}

}  // namespace tenterhook
