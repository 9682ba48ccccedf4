#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "cuda/fork_guard.h"
#include "cuda/library_calls.h"
#include "runtime/device.h"

namespace tenterhook::gpu {

/// A point in the stream.
class Event {
 public:
  virtual ~Event() = default;
  virtual void record() = 0;
  /// Waits for the work before the last record(), if there was one.
  virtual void wait() = 0;
  /// Both must have been reached.
  virtual double seconds_since(const Event& earlier) = 0;
};

/// A library's chosen way to make one call.
class LibraryPlan {
 public:
  /// For a Gemm: a, b, out and the bias. For a Convolution: x, the filters and y.
  using Operands = std::array<void*, 4>;

  virtual ~LibraryPlan() = default;
  virtual int64_t workspace_bytes() const = 0;
  /// Gives the kernel that makes the call on these. It must not outlive the plan.
  virtual Kernel bind(const Operands& operands, void* workspace) = 0;
};

/// Pairs of 64-bit keys and 32-bit values, and where they go when sorted.
struct SortedPairs {
  const uint64_t* keys;
  const int32_t* values;
  uint64_t* sorted_keys;
  int32_t* sorted_values;
  int64_t count;
};

/// One GPU and one stream: all that the engine needs of CUDA, but for launch.h. There are two
/// implementations, NVIDIA's in nvidia/ and a simulation in the tests.
///
/// Work joins the stream and runs in order, at any time up to the next wait. A failure throws.
class Driver {
 public:
  enum class Direction { kToDevice, kToHost };

  virtual ~Driver() = default;

  virtual std::string name() const = 0;
  virtual int gpu() const = 0;
  /// Whether its tensor cores take bfloat16.
  virtual bool has_bfloat16() const = 0;
  /// Directs the calling thread's later calls and launches to this GPU.
  virtual void make_current() = 0;
  virtual int64_t free_bytes() = 0;

  /// Aligned to 256 bytes. Null if there is no room.
  virtual std::byte* allocate(int64_t bytes) = 0;
  /// Takes effect after the work that is in the stream.
  virtual void release(std::byte* memory) noexcept = 0;
  /// Takes this much from the GPU and keeps it for allocate(). False if there is no room.
  virtual bool reserve(int64_t bytes) = 0;
  /// Host memory that copies can use in the background. Null if there is no room.
  virtual std::byte* allocate_pinned(int64_t bytes) = 0;
  /// Waits for the stream first.
  virtual void release_pinned(std::byte* memory) noexcept = 0;

  /// The host's side must be left alone until the copy is done.
  virtual void copy(void* to, const void* from, int64_t bytes, Direction direction) = 0;
  /// `work` runs on any thread, and must neither throw nor use the driver.
  virtual void call_on_host(Kernel* work) = 0;
  virtual void synchronize() = 0;
  virtual std::unique_ptr<Event> make_event() = 0;

  /// Records, in place of running it, what `work` adds to the stream, and gives the kernel that
  /// adds all of that at once. Empty if it can't be recorded.
  virtual Kernel capture(const Kernel& work) = 0;

  /// Null if the library has no deterministic way to do it.
  virtual std::shared_ptr<LibraryPlan> plan(const Gemm& gemm) = 0;
  virtual std::shared_ptr<LibraryPlan> plan(const Convolution& convolution) = 0;

  /// With no workspace, these do nothing but give the bytes that it needs. The sort is stable.
  virtual int64_t sort(const SortedPairs& pairs, void* workspace, int64_t workspace_bytes) = 0;
  virtual int64_t sum_earlier(const int32_t* values, int32_t* sums, int64_t count, void* workspace,
                              int64_t workspace_bytes) = 0;
};

/// One GPU's end of NCCL. Its methods don't wait for the other GPUs, which make the same calls from
/// their own threads. Destroying it aborts its work, which frees the stream after a failure.
class Communicator {
 public:
  virtual ~Communicator() = default;

  /// These start what DeviceLink describes. Neither the communicator nor its stream may be given
  /// more work until is_done().
  virtual void start_sum(const Tensor& own, const Tensor& total) = 0;
  virtual void start_gather(const Tensor& own, const Tensor& all,
                            const std::vector<int64_t>& bytes) = 0;
  /// Whether the communicator is open and its stream idle. Throws if its own end has failed; a
  /// failure at another end only keeps it from ever being done.
  virtual bool is_done() = 0;
};

using Communicators = std::vector<std::unique_ptr<Communicator>>;

// Each implementation defines these. They throw an unavailable error that says what is wrong.
Strings list_gpus();
std::unique_ptr<Driver> open_driver(int gpu = 0);
/// As NCCL numbers it: 22304 for 2.23.4.
int nccl_version();
/// Starts to open one for each driver, which must outlive it.
Communicators open_communicators(const std::vector<Driver*>& drivers);

}  // namespace tenterhook::gpu
