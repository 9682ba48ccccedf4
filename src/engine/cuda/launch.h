#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>

#include "core/host_device.h"
#include "cuda/context.h"
#include "ops/kernel_support.h"

// The two ways in which a body of ours is run. nvcc makes kernels of them. Any other compiler makes
// the same threads, with the same indexing, run on the host for the tests.

namespace tenterhook::gpu {

/// What keeps a kernel from running.
struct Guard {
  const Fault* fault;
  /// An update's gate, or null.
  const uint8_t* gate;

  constexpr bool is_open() const { return !fault->problem && (gate == nullptr || *gate == 0); }
};

/// The threads that share a row. All of them run the row's body, and must take the same way through
/// it. So a body writes memory, and changes variables, only within what it passes to the team.
/// Each method is over for the whole team before any thread goes on.
class Team {
 public:
  static constexpr int kFewestLanes = 32;
  static constexpr int kMostLanes = 256;
  /// Room for what one lane adds to a reduction.
  struct alignas(16) Slot {
    uint64_t words[2];
  };

  /// `lanes` is a power of two.
  constexpr Team(int lanes, Slot* slots) : lanes_(lanes), slots_(slots) {}

  /// Calls `work(i)` for each `i` below `count`, in no order.
  template <typename Work>
  TENTERHOOK_HOST_DEVICE void each(int64_t count, const Work& work) const {
    each_lane([&](int lane) {
      for (int64_t i = lane; i < count; i += lanes_) work(i);
    });
  }

  template <typename Work>
  TENTERHOOK_HOST_DEVICE void once(const Work& work) const {
    each(1, [&](int64_t) { work(); });
  }

  /// Combines `term(i)` for each `i` below `count`, in an order that depends on nothing but the
  /// count and the lanes. Every thread gets the result.
  template <typename T, typename Term, typename Combine>
  TENTERHOOK_HOST_DEVICE T reduce(int64_t count, T identity, const Term& term,
                                  const Combine& combine) const {
    static_assert(sizeof(T) <= sizeof(Slot));
    T* partial = reinterpret_cast<T*>(slots_);
    each_lane([&](int lane) {
      T own = identity;
      for (int64_t i = lane; i < count; i += lanes_) own = combine(own, term(i));
      partial[lane] = own;
    });
    for (int half = lanes_ / 2; half > 0; half /= 2) {
      each(half, [&](int64_t i) { partial[i] = combine(partial[i], partial[i + half]); });
    }
    return partial[0];
  }

  template <typename T, typename Term>
  TENTERHOOK_HOST_DEVICE T sum(int64_t count, const Term& term) const {
    return reduce(count, T{0}, term, [](T a, T b) { return a + b; });
  }

 private:
  template <typename Work>
  TENTERHOOK_HOST_DEVICE void each_lane(const Work& work) const {
#if defined(__CUDA_ARCH__)
    __syncthreads();
    work(static_cast<int>(threadIdx.x));
    __syncthreads();
#else
    // Out of order, so that a lane that depends on another goes wrong here too.
    for (int turn = 0; turn < lanes_; ++turn) work((turn * 13 + 7) % lanes_);
#endif
  }

  int lanes_;
  Slot* slots_;
};

constexpr int64_t kMostBlocks = 8192;
constexpr int kBlockThreads = 256;

template <typename Body>
TENTERHOOK_HOST_DEVICE void run_thread(const Body& body, const Guard& guard, int64_t count,
                                       int64_t thread, int64_t threads) {
  if (!guard.is_open()) return;
  for (int64_t i = thread; i < count; i += threads) body(i);
}

template <typename Body>
TENTERHOOK_HOST_DEVICE void run_block(const Body& body, const Guard& guard, int64_t rows,
                                      int64_t block, int64_t blocks, const Team& team) {
  if (!guard.is_open()) return;
  for (int64_t row = block; row < rows; row += blocks) body(team, row);
}

#if defined(__CUDACC__)

// nvidia/ defines these.
cudaStream_t stream_of(Driver& driver);
void check_launch();

// A body is a __grid_constant__ so that no thread makes its own copy.
template <typename Body>
__global__ void __launch_bounds__(kBlockThreads)
    element_kernel(const __grid_constant__ Body body, Guard guard, int64_t count) {
  run_thread(body, guard, count, int64_t{blockIdx.x} * kBlockThreads + threadIdx.x,
             int64_t{gridDim.x} * kBlockThreads);
}

template <typename Body>
__global__ void __launch_bounds__(Team::kMostLanes)
    row_kernel(const __grid_constant__ Body body, Guard guard, int64_t rows) {
  __shared__ Team::Slot slots[Team::kMostLanes];
  run_block(body, guard, rows, blockIdx.x, gridDim.x, Team(static_cast<int>(blockDim.x), slots));
}

#else

/// The simulated driver defines this: it adds `work(i)`, for each `i` below `count`, to its stream.
void run_on_host(Driver& driver, int64_t count, std::function<void(int64_t)> work);

#endif

/// Calls `body(i)` for each `i` below `count`, which is positive, in no order.
template <typename Body>
void launch_elements(Driver& driver, const Guard& guard, int64_t count, const Body& body) {
  const int64_t blocks = std::min(divide_up(count, kBlockThreads), kMostBlocks);
#if defined(__CUDACC__)
  element_kernel<<<static_cast<unsigned>(blocks), kBlockThreads, 0, stream_of(driver)>>>(
      body, guard, count);
  check_launch();
#else
  const int64_t threads = blocks * kBlockThreads;
  run_on_host(driver, threads,
              [=](int64_t thread) { run_thread(body, guard, count, thread, threads); });
#endif
}

/// Calls `body(team, row)` for each of a positive number of `rows`, in no order. `length` is how
/// much work a row has to share.
template <typename Body>
void launch_rows(Driver& driver, const Guard& guard, int64_t rows, int64_t length,
                 const Body& body) {
  constexpr int kElementsPerLane = 4;
  int lanes = Team::kFewestLanes;
  while (lanes < Team::kMostLanes && lanes < length / kElementsPerLane) lanes *= 2;
  const int64_t blocks = std::min(rows, kMostBlocks);
#if defined(__CUDACC__)
  row_kernel<<<static_cast<unsigned>(blocks), lanes, 0, stream_of(driver)>>>(body, guard, rows);
  check_launch();
#else
  run_on_host(driver, blocks, [=](int64_t block) {
    Team::Slot slots[Team::kMostLanes];
    run_block(body, guard, rows, block, blocks, Team(lanes, slots));
  });
#endif
}

}  // namespace tenterhook::gpu
