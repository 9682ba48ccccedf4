#pragma once

#include <memory>
#include <vector>

#include "data/source.h"
#include "runtime/accelerator.h"

namespace tenterhook {

/// A source's batches, where a device's kernels can read them. An accelerator that has room for the
/// source's whole table gets it once, and then only each batch's row numbers.
class DeviceBatches {
 public:
  /// The source must have started, and must outlive this.
  DeviceBatches(Source& source, std::shared_ptr<Device> device);

  /// Like those of Source. Neither waits for an accelerator's earlier work.
  int64_t next() { return is_in_place_ ? source_.next() : send_next(); }
  const std::vector<Tensor>& blocks() const { return is_in_place_ ? source_.blocks() : blocks_; }

 private:
  void upload_table(const Tensor& records);
  int64_t send_next();

  Source& source_;
  std::shared_ptr<Device> device_;
  bool is_in_place_;
  std::vector<Tensor> blocks_;

  Tensor records_;
  Tensor row_numbers_;
  Tensor device_row_numbers_;
  std::vector<Kernel> gathers_;
};

/// The part of a block that a batch of `rows` fills.
inline Tensor first_rows(const Tensor& block, int64_t rows) {
  return block.view(block.type().with_shape({rows, block.shape()[1]}));
}

}  // namespace tenterhook
