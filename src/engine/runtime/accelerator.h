#pragma once

#include <optional>
#include <vector>

#include "runtime/device.h"

namespace tenterhook {

struct AcceleratorOptions {
  /// Whether an op that the device can't run may run on the host.
  bool allow_soft_placement = true;
  /// If false, the memory is taken at once: the limit, or else most of what is free.
  bool allow_growth = true;
  /// Whether float32 products may round their factors to 10 bits of mantissa.
  bool allow_tf32 = false;
  /// Whether they may round them to bfloat16, on the CPU too.
  bool allow_bfloat16 = false;
  /// In bytes, for all that the engine holds on the device.
  std::optional<int64_t> memory_limit = std::nullopt;
  /// If false, our own slower kernels stand in for the vendor's. For testing those.
  bool use_libraries = true;
  /// Which of the machine's, from 0.
  int index = 0;
};

/// A device with memory of its own, whose work runs in order, some time after it is asked for. So a
/// kernel can't throw. One that meets bad data halts every later kernel until wait() reports it.
class Accelerator : public Device {
 public:
  Accelerator* accelerator() final { return this; }

  /// How much more could be allocated.
  virtual int64_t available_bytes() const = 0;

  /// Gives a kernel that runs these in order, and costs less to call if it is called often.
  virtual Kernel replayable(std::vector<Kernel> kernels) = 0;
  /// Runs the kernels, and gives the device's time before the first and after each, in seconds.
  virtual std::vector<double> time(const std::vector<Kernel>& kernels) = 0;

  /// Fills row `i` of the matrix `out` from row `row_numbers[i]` of the byte matrix `records`,
  /// starting `offset` bytes into it.
  virtual Kernel bind_record_gather(const Tensor& records, int64_t offset,
                                    const Tensor& row_numbers, const Tensor& out) = 0;

  /// Unless `gate` is set, appends the scalars to the float64 vector `log`, whose first element
  /// counts the times that this has happened. The caller sees to it that there is room.
  virtual Kernel bind_log(const std::vector<Tensor>& scalars, const Tensor& gate,
                          const Tensor& log) = 0;
};

}  // namespace tenterhook
