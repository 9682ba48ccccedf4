#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "graph/graph.h"

namespace tenterhook {

struct Column {
  std::string name;
  /// The type of one row's value.
  TensorType type;
  /// Columns of one group and dtype share a block.
  int group = 0;
};

/// How the columns of a batch lie in memory: side by side in a few row-major blocks, sorted by name
/// as an input layer sorts them. A column is a slice of its block, so the plan compiler turns an
/// input layer over numeric columns back into the block itself, and a step copies nothing.
class BatchLayout {
 public:
  struct Place {
    size_t block;
    int64_t offset;  ///< In elements, within a row of the block.
  };

  explicit BatchLayout(std::vector<Column> columns);

  /// Adds another layout's columns and blocks after these.
  void append(const BatchLayout& other);

  const std::vector<Column>& columns() const { return columns_; }
  const Place& place(size_t column) const { return places_[column]; }
  /// The type of one row of each block.
  const std::vector<TensorType>& blocks() const { return blocks_; }

 private:
  std::vector<Column> columns_;
  std::vector<Place> places_;
  std::vector<TensorType> blocks_;
};

/// A batch as a graph sees it.
struct BatchValues {
  Values blocks;   ///< Placeholders, for the session to attach a source's blocks to.
  Values columns;  ///< Each with a leading dimension of unknown size.
};

/// Each column, cut out of the values of its layout's blocks.
Values columns_of(Builder& b, const BatchLayout& layout, const Values& blocks);

BatchValues declare_batch(Graph& graph, const BatchLayout& layout);

}  // namespace tenterhook
