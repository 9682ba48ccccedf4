#include "data/sharded_source.h"

#include <algorithm>
#include <cstring>

#include "core/copy.h"
#include "core/error.h"

namespace tenterhook {

ShardedSource::ShardedSource(Source& whole, Shard shard, bool fills_in)
    : whole_(whole), shard_(shard), fills_in_(fills_in) {
  require(!whole.blocks().empty(), "Replicas need an input with a column.");
  for (const Tensor& block : whole.blocks()) {
    const int64_t rows = (block.shape()[0] + shard.count - 1) / shard.count;
    blocks_.emplace_back(block.type().with_shape({rows, block.shape()[1]}));
  }
}

void ShardedSource::start(Host& host, uint64_t seed, uint64_t stream) {
  whole_.start(host, seed, stream);
  records_ = whole_.records();
  row_numbers_.resize(records_ ? whole_.blocks()[0].shape()[0] : 0);
}

Portion ShardedSource::portion_of(int64_t index) const {
  const auto rows_of = [this](int64_t i) {
    return (whole_rows_ + shard_.count - 1 - i) / shard_.count;
  };
  return {rows_of(index), rows_of(0), whole_rows_};
}

int64_t ShardedSource::next() {
  const int64_t rows = records_ ? whole_.next_row_numbers(row_numbers_.data()) : whole_.next();
  if (rows == 0 || (rows <= shard_.index && !fills_in_)) return 0;
  whole_rows_ = rows;
  return copy_part(shard_.index, blocks_);
}

int64_t ShardedSource::copy_part(int64_t index, std::vector<Tensor>& to) const {
  const int64_t own = portion_of(index).own;
  const int64_t rows = std::max<int64_t>(own, 1);
  const int64_t first =
      own == 0 ? 0
               : index * (whole_rows_ / shard_.count) + std::min(index, whole_rows_ % shard_.count);
  int64_t offset = 0;
  for (size_t i = 0; i < to.size(); ++i) {
    const Tensor& block = whole_.blocks()[i];
    if (block.type().dictionary != to[i].type().dictionary) {
      to[i] = to[i].view(block.type().with_shape(to[i].shape()));
    }
    const int64_t stride = block.shape()[1] * size_of(block.dtype());
    if (records_) {
      with_copier(stride, [&](auto copy) {
        for (int64_t row = 0; row < rows; ++row) {
          copy(to[i].raw() + row * stride,
               records_.raw() + row_numbers_[first + row] * records_.shape()[1] + offset);
        }
      });
    } else {
      std::memcpy(to[i].raw(), block.raw() + first * stride, rows * stride);
    }
    offset += stride;
  }
  return rows;
}

}  // namespace tenterhook
