#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>

#include "cuda/driver.h"

// A GPU on the host, which is as strict as a real one may be. Work runs only when something waits
// for it; threads run out of order; and the host that touches the device's memory crashes.

namespace tenterhook::gpu {

/// What the tests can set, and what they can count.
struct Simulation {
  int64_t capacity = int64_t{1} << 30;
  bool is_present = true;
  size_t gpus = 1;
  bool can_capture = true;
  bool has_bfloat16 = true;
  /// As cuBLASLt's may.
  bool relu_drops_nan = false;
  /// A fault that the self-test must find, on the GPUs with these numbers.
  std::set<int> always_using_tf32 = {};
  /// The GPUs that another process holds in exclusive mode.
  std::set<int> occupied = {};
  int nccl_version = 22300;
  /// Which exchange of a new set of communicators never ends, counted from 1.
  int64_t stuck_exchange = 0;
  /// The GPU on which NCCL then reports an error, if any. The others hear nothing.
  std::optional<int> reporting_gpu = std::nullopt;

  int64_t waits = 0;
  int64_t graph_launches = 0;
  int64_t uploaded_bytes = 0;
  int64_t reserved_bytes = 0;
  int64_t convolution_plans = 0;
  int64_t linked_calls = 0;
  /// Waits that a real GPU would never have returned from.
  int64_t hangs = 0;
};

inline Simulation& simulation() {
  static Simulation settings;
  return settings;
}

/// What the libraries' documentation says that a call computes, on the host's memory. The
/// rounding depends on the operands' declared alignment, as the libraries' choice of algorithm
/// does.
void reference_gemm(const Gemm& gemm, const LibraryPlan::Operands& operands);
void reference_convolution(const Convolution& call, const LibraryPlan::Operands& operands);

}  // namespace tenterhook::gpu
