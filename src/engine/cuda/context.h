#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "cuda/driver.h"
#include "cuda/plan_cache.h"
#include "ops/data_problem.h"

namespace tenterhook::gpu {

/// The first bad data that a kernel has met, in device memory. While it is set, no kernel runs.
struct Fault {
  DataProblem problem;
  /// From Context::number_of().
  int64_t table_name;
};

/// What all the devices on one GPU share: its driver, its memory and the way to and from it.
class Context : public std::enable_shared_from_this<Context> {
 public:
  explicit Context(std::unique_ptr<Driver> driver);
  ~Context();
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  Driver& driver() const {
    claim_cuda();
    driver_->make_current();
    return *driver_;
  }

  int64_t bytes_in_use() const { return bytes_in_use_; }
  /// `limit` is for all that is in use.
  int64_t available_bytes(std::optional<int64_t> limit) const;
  void check_room(int64_t bytes, std::optional<int64_t> limit) const;
  std::shared_ptr<std::byte> allocate(int64_t bytes, std::optional<int64_t> limit);
  /// Memory for one library call at a time. Calls share it, since they run in order.
  std::shared_ptr<std::byte> workspace(int64_t bytes, std::optional<int64_t> limit);
  /// Takes now all that may be needed.
  void reserve(std::optional<int64_t> limit);
  std::shared_ptr<std::byte> allocate_pinned(int64_t bytes);
  /// Whether all these bytes lie in one allocation.
  bool holds(const std::byte* start, int64_t bytes) const;

  /// Goes through two pinned buffers, so it waits only if the GPU has yet to read both.
  void upload(void* to, const void* from, int64_t bytes);
  void download(void* to, const void* from, int64_t bytes);

  std::shared_ptr<LibraryPlan> plan(const Convolution& call) {
    return plans_.find_or_make(call, driver());
  }

  Fault* fault() const { return fault_; }
  int64_t number_of(const std::string& table_name);
  /// Waits for the stream. If there is a fault, clears it and throws it.
  void wait();

 private:
  struct PinnedBuffer {
    std::byte* memory = nullptr;
    std::unique_ptr<Event> was_read;
  };

  [[noreturn]] void fail_to_allocate(int64_t bytes, std::optional<int64_t> limit) const;
  std::byte* pin(int64_t bytes);
  void clear_fault();

  std::unique_ptr<Driver> driver_;
  PlanCache plans_;
  std::map<const std::byte*, int64_t> allocations_;
  int64_t bytes_in_use_ = 0;
  int64_t reserved_bytes_ = 0;
  std::weak_ptr<std::byte> workspace_;
  int64_t workspace_bytes_ = 0;

  std::array<PinnedBuffer, 2> buffers_;
  int64_t buffer_filled_ = 0;

  Fault* fault_ = nullptr;
  Strings table_names_{""};
};

}  // namespace tenterhook::gpu
