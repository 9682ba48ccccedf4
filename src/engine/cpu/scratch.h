#pragma once

#include <atomic>
#include <cstddef>
#include <vector>

#include "core/tensor.h"

namespace tenterhook {

/// Working memory for a kernel's tasks: a buffer for each thread, allocated when it is bound.
class Scratch {
 public:
  Scratch(int threads, const TensorType& type) : slots_(threads) {
    for (Slot& slot : slots_) slot.buffer = Tensor(type);
  }

  /// The use of one buffer, until it is destroyed.
  class Lease {
   public:
    explicit Lease(Scratch& scratch) {
      // A thread goes back to the buffer that is in its cache.
      static thread_local size_t favourite = 0;
      std::vector<Slot>& slots = scratch.slots_;
      while (slots[favourite % slots.size()].is_taken.exchange(true)) ++favourite;
      is_taken_ = &slots[favourite % slots.size()].is_taken;
      buffer_ = &slots[favourite % slots.size()].buffer;
    }
    ~Lease() { is_taken_->store(false); }
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;

    const Tensor& buffer() const { return *buffer_; }

   private:
    std::atomic<bool>* is_taken_;
    const Tensor* buffer_;
  };

 private:
  struct Slot {
    std::atomic<bool> is_taken{false};
    Tensor buffer;
  };

  std::vector<Slot> slots_;
};

}  // namespace tenterhook
