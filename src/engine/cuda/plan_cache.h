#pragma once

#include <list>
#include <memory>
#include <utility>

#include "cuda/driver.h"

namespace tenterhook::gpu {

/// The most recently used of cuDNN's plans, which are slow to make. A refusal is kept too.
class PlanCache {
 public:
  static constexpr size_t kMostPlans = 128;

  std::shared_ptr<LibraryPlan> find_or_make(const Convolution& call, Driver& driver) {
    auto entry = plans_.begin();
    while (entry != plans_.end() && !(entry->first == call)) ++entry;
    if (entry == plans_.end()) {
      plans_.emplace_front(call, driver.plan(call));
    } else {
      plans_.splice(plans_.begin(), plans_, entry);
    }
    if (plans_.size() > kMostPlans) plans_.pop_back();
    return plans_.front().second;
  }

 private:
  std::list<std::pair<Convolution, std::shared_ptr<LibraryPlan>>> plans_;
};

}  // namespace tenterhook::gpu
