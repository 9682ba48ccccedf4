#include "trees/tree_ranks.h"

#include <algorithm>
#include <cstring>

namespace tenterhook {

void TreeRanks::add_up(double* numbers, int64_t count) const {
  if (size() == 1 || count == 0) return;
  const Tensor own({DType::kFloat64, {count}});
  const Tensor total(own.type());
  std::copy_n(numbers, count, own.data<double>());
  group_->vote({Group::Topic::kSum, static_cast<uint64_t>(count)});
  group_->transport().sum(own, total);
  std::copy_n(total.data<double>(), count, numbers);
}

std::vector<float> TreeRanks::join(const float* numbers, size_t count) const {
  if (size() == 1) return {numbers, numbers + count};
  std::vector<float> all;
  for (const std::string& part :
       group_->gather({reinterpret_cast<const char*>(numbers), count * sizeof(float)})) {
    const size_t end = all.size();
    all.resize(end + part.size() / sizeof(float));
    if (!part.empty()) std::memcpy(&all[end], part.data(), part.size());
  }
  return all;
}

Examples TreeRanks::join(const Examples& own, const RowLayout& layout) const {
  const int64_t dense = layout.dense_count();
  const int64_t slots = own.rows() == 0 ? 0 : (own.width() - dense) / 2;
  std::vector<double> all_slots(size());
  all_slots[rank()] = static_cast<double>(slots);
  add_up(all_slots.data(), size());
  const auto most = static_cast<int64_t>(*std::max_element(all_slots.begin(), all_slots.end()));
  std::vector<float> padded(own.rows() * (dense + 2 * most));
  for (int64_t row = 0; row < own.rows(); ++row) {
    float* to = &padded[row * (dense + 2 * most)];
    std::copy_n(own.row(row), dense + slots, to);
    std::copy_n(own.row(row) + dense + slots, slots, to + dense + most);
  }
  return {join(padded.data(), padded.size()), join(own.labels.data(), own.labels.size()),
          join(own.weights.data(), own.weights.size())};
}

}  // namespace tenterhook
