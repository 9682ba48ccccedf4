#include "runtime/memory_planner.h"

#include <algorithm>
#include <iterator>
#include <map>

#include "core/memory.h"
#include "runtime/passes.h"

namespace tenterhook {
namespace {

/// A first-fit allocator of offsets.
class Arena {
 public:
  int64_t size() const { return size_; }

  int64_t take(int64_t bytes) {
    for (auto hole = holes_.begin(); hole != holes_.end(); ++hole) {
      const auto [offset, length] = *hole;
      if (length < bytes && offset + length < size_) continue;
      holes_.erase(hole);
      if (length > bytes) holes_.emplace(offset + bytes, length - bytes);
      size_ = std::max(size_, offset + bytes);
      return offset;
    }
    size_ += bytes;
    return size_ - bytes;
  }

  void give_back(int64_t offset, int64_t bytes) {
    if (const auto next = holes_.find(offset + bytes); next != holes_.end()) {
      bytes += next->second;
      holes_.erase(next);
    }
    const auto after = holes_.lower_bound(offset);
    if (after != holes_.begin()) {
      auto& [start, length] = *std::prev(after);
      if (start + length == offset) {
        length += bytes;
        return;
      }
    }
    holes_.emplace(offset, bytes);
  }

 private:
  std::map<int64_t, int64_t> holes_;
  int64_t size_ = 0;
};

int64_t aligned_size(const Value& value) {
  const int64_t lines = (value.type().bytes() + kBufferAlignment - 1) / kBufferAlignment;
  return std::max<int64_t>(lines, 1) * kBufferAlignment;
}

}  // namespace

ArenaLayout plan_memory(const std::vector<const Node*>& schedule, const Values& results) {
  std::unordered_map<Value, size_t, ValueHash> last_use;
  for (size_t step = 0; step < schedule.size(); ++step) {
    for (const Value& output : schedule[step]->outputs()) last_use[output] = step;
    for (const Value& input : schedule[step]->inputs) last_use[storage_of(input).owner] = step;
  }
  for (const Value& result : results) last_use[storage_of(result).owner] = schedule.size();

  ArenaLayout layout;
  Arena arena;
  std::vector<Values> dying(schedule.size() + 1);
  for (size_t step = 0; step < schedule.size(); ++step) {
    if (schedule[step]->op.is_pure()) {
      for (const Value& output : schedule[step]->outputs()) {
        layout.offsets[output] = arena.take(aligned_size(output));
        dying[last_use[output]].push_back(output);
      }
    }
    for (const Value& value : dying[step]) {
      arena.give_back(layout.offsets[value], aligned_size(value));
    }
  }
  layout.bytes = arena.size();
  return layout;
}

}  // namespace tenterhook
