#include "data/batch_layout.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>
#include <utility>

namespace tenterhook {

BatchLayout::BatchLayout(std::vector<Column> columns)
    : columns_(std::move(columns)), places_(columns_.size()) {
  std::vector<size_t> by_name(columns_.size());
  std::iota(by_name.begin(), by_name.end(), 0);
  std::stable_sort(by_name.begin(), by_name.end(),
                   [this](size_t a, size_t b) { return columns_[a].name < columns_[b].name; });

  std::map<std::tuple<int, DType, Dictionary>, size_t> block_of;
  for (const size_t index : by_name) {
    const Column& column = columns_[index];
    const auto [entry, is_new] = block_of.try_emplace(
        {column.group, column.type.dtype, column.type.dictionary}, blocks_.size());
    if (is_new) blocks_.push_back(column.type.with_shape({0}));
    int64_t& width = blocks_[entry->second].shape[0];
    places_[index] = {entry->second, width};
    width += column.type.shape.elements();
  }
}

void BatchLayout::append(const BatchLayout& other) {
  for (const Place& place : other.places_)
    places_.push_back({blocks_.size() + place.block, place.offset});
  columns_.insert(columns_.end(), other.columns_.begin(), other.columns_.end());
  blocks_.insert(blocks_.end(), other.blocks_.begin(), other.blocks_.end());
}

Values columns_of(Builder& b, const BatchLayout& layout, const Values& blocks) {
  Values columns;
  for (size_t i = 0; i < layout.columns().size(); ++i) {
    const Shape& row = layout.columns()[i].type.shape;
    const auto [block, offset] = layout.place(i);
    const Value flat = b.slice(blocks[block], 1, offset, row.elements());
    columns.push_back(b.reshape(flat, Shape{kUnknown}.followed_by(row)));
  }
  return columns;
}

BatchValues declare_batch(Graph& graph, const BatchLayout& layout) {
  const NameScope scope(graph, "input");
  Values blocks;
  for (const TensorType& block : layout.blocks()) {
    const TensorType batch = block.with_shape(Shape{kUnknown}.followed_by(block.shape));
    blocks.push_back(graph.source("Placeholder", batch, "batch", {{"is_batch", true}}));
  }
  return {blocks, columns_of(graph, layout, blocks)};
}

}  // namespace tenterhook
