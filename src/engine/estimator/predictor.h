#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "data/table_source.h"
#include "runtime/session.h"

namespace tenterhook {

/// Computes one prediction for table after table, in a session that keeps its plans. It has no
/// hooks.
class Predictor {
 public:
  /// `blocks` are the placeholders of `layout` in the graph of `output`.
  Predictor(std::shared_ptr<Graph> graph, const SessionOptions& options, BatchLayout layout,
            Values blocks, Value output);

  const BatchLayout& layout() const { return layout_; }
  /// The words that a string column's codes stand for from now on. Plans are compiled anew.
  void set_dictionary(size_t column, Dictionary dictionary);

  /// Passes the predictions of each batch of the table to `on_batch`.
  void run(std::vector<ColumnData> data, int64_t rows, Host& host,
           const std::function<void(const Tensor& predictions)>& on_batch);

 private:
  Session session_;
  BatchLayout layout_;
  Values blocks_;
  Values outputs_;
  std::vector<TensorType> block_types_;
  /// Kept for the next table with as many rows.
  std::optional<TableSource> source_;
};

}  // namespace tenterhook
