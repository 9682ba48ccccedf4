#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "core/tensor.h"

namespace tenterhook {

/// One member's way to the others, for the host's memory. Every member makes the same calls in the
/// same order, and each returns once this member has its result.
class Transport {
 public:
  virtual ~Transport() = default;

  virtual int rank() const = 0;
  virtual int size() const = 0;

  /// Puts each member's `bytes` into `all` in turn. It may wait long, and then frees its processor.
  virtual void exchange(const void* own, void* all, int64_t bytes) = 0;
  /// The same for parts of different sizes.
  virtual void gather(const void* own, void* all, const std::vector<int64_t>& bytes) = 0;
  /// Of floating-point numbers. Every member gets the same bits.
  virtual void sum(const Tensor& own, const Tensor& total) = 0;
  virtual void broadcast(void* data, int64_t bytes, int root) = 0;
};

/// One for each of `count` threads.
std::vector<std::shared_ptr<Transport>> thread_transports(int count);

}  // namespace tenterhook
