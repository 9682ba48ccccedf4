#include "data/device_batches.h"

#include <utility>

namespace tenterhook {

DeviceBatches::DeviceBatches(Source& source, std::shared_ptr<Device> device)
    : source_(source),
      device_(std::move(device)),
      is_in_place_(device_->accelerator() == nullptr),
      blocks_(source.blocks()) {
  if (is_in_place_ || blocks_.empty()) return;
  for (Tensor& block : blocks_) block = device_->make_tensor(block.type());
  // The plans' memory is not yet known, so the table must leave most of the room to them.
  constexpr int64_t kShares = 4;
  const Tensor records = source.records();
  if (records && records.bytes() <= device_->accelerator()->available_bytes() / kShares) {
    upload_table(records);
  }
}

void DeviceBatches::upload_table(const Tensor& records) {
  records_ = device_->copy_from_host(records);
  row_numbers_ = Tensor::filled({DType::kInt32, {blocks_[0].shape()[0]}}, 0);
  device_row_numbers_ = device_->make_tensor(row_numbers_.type());
  int64_t offset = 0;
  for (const Tensor& block : blocks_) {
    gathers_.push_back(
        device_->accelerator()->bind_record_gather(records_, offset, device_row_numbers_, block));
    offset += first_rows(block, 1).bytes();
  }
}

int64_t DeviceBatches::send_next() {
  const int64_t rows =
      records_ ? source_.next_row_numbers(row_numbers_.data<int32_t>()) : source_.next();
  if (rows == 0) return 0;
  if (records_) {
    device_->upload(row_numbers_, device_row_numbers_);
    for (const Kernel& gather : gathers_) gather();
    return rows;
  }
  for (size_t i = 0; i < blocks_.size(); ++i) {
    const Tensor& block = source_.blocks()[i];
    if (block.dtype() == DType::kString) blocks_[i] = blocks_[i].view(block.type());
    device_->upload(first_rows(block, rows), first_rows(blocks_[i], rows));
  }
  return rows;
}

}  // namespace tenterhook
