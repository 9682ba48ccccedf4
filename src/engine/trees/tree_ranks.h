#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "distribute/group.h"
#include "trees/examples.h"

namespace tenterhook {

/// The ranks that grow one forest together, or this process alone. All must make the same calls.
class TreeRanks {
 public:
  explicit TreeRanks(std::shared_ptr<Group> group = nullptr) : group_(std::move(group)) {}

  int64_t rank() const { return group_ ? group_->rank() : 0; }
  int64_t size() const { return group_ ? group_->size() : 1; }

  /// Replaces the numbers by their sums over the ranks.
  void add_up(double* numbers, int64_t count) const;
  /// Returns the numbers of all the ranks, in the ranks' order.
  std::vector<float> join(const float* numbers, size_t count) const;
  /// Does the same for examples, whose rows may differ in their slots for sparse features.
  Examples join(const Examples& own, const RowLayout& layout) const;

 private:
  std::shared_ptr<Group> group_;
};

}  // namespace tenterhook
