#include "data/whole_batches.h"

#include <cstring>

#include "core/hash.h"

namespace tenterhook {
namespace {

// Only reading a stream's next batch tells whether it is whole. So this source reads ahead, and has
// blocks of its own for the batch that is in use.
class WholeBatches final : public Source {
 public:
  WholeBatches(std::unique_ptr<Source> source, const Batching& batching)
      : source_(std::move(source)), batching_(batching) {
    for (const Tensor& block : source_->blocks()) blocks_.emplace_back(block.type());
  }

  void start(Host& host, uint64_t seed, uint64_t stream) override {
    source_->start(host, seed, stream);
    is_ahead_ = false;
    epoch_ = 0;
  }

  void skip(int64_t batches) override {
    // Unless each epoch has its own batches, only the very last one can be short.
    const int64_t jumped = batching_.separates_epochs ? 0 : std::max<int64_t>(batches - 1, 0);
    source_->skip(jumped);
    for (int64_t done = jumped; done < batches && next() > 0;) ++done;
  }

  uint64_t fingerprint() override { return hash_bytes("whole batches", source_->fingerprint()); }

  int64_t next() override {
    if (!has_next()) return 0;
    is_ahead_ = false;
    for (size_t i = 0; i < blocks_.size(); ++i) {
      const Tensor& from = source_->blocks()[i];
      blocks_[i] = blocks_[i].view(from.type());
      std::memcpy(blocks_[i].raw(), from.raw(), from.bytes());
    }
    revision_ = source_->revision();
    epoch_ = source_->epoch();
    ends_epoch_ = source_->ends_epoch();
    return batching_.batch_size;
  }

  bool has_next() override {
    while (!is_ahead_ && source_->has_next()) is_ahead_ = source_->next() == batching_.batch_size;
    return is_ahead_;
  }

  bool ends_epoch() override {
    if (epoch_ == 0 || ends_epoch_) return epoch_ > 0;
    return !has_next() || (batching_.separates_epochs && source_->epoch() > epoch_);
  }

  const std::vector<Tensor>& blocks() const override { return blocks_; }
  int64_t revision() const override { return revision_; }
  int64_t epoch() const override { return epoch_; }

 private:
  std::unique_ptr<Source> source_;
  Batching batching_;
  std::vector<Tensor> blocks_;
  /// Whether `source_` holds a whole batch that next() has yet to give.
  bool is_ahead_ = false;
  bool ends_epoch_ = false;
  int64_t revision_ = 0;
  int64_t epoch_ = 0;
};

}  // namespace

std::unique_ptr<Source> whole_batches(std::unique_ptr<Source> source, const Batching& batching) {
  return std::make_unique<WholeBatches>(std::move(source), batching);
}

}  // namespace tenterhook
