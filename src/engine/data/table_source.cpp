#include "data/table_source.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>
#include <numeric>
#include <tuple>
#include <type_traits>
#include <utility>

#include "core/convert.h"
#include "core/copy.h"
#include "core/error.h"
#include "core/hash.h"
#include "core/memory.h"
#include "core/random.h"

namespace tenterhook {
namespace {

// Few enough rows that their records stay in cache while each lane is written into them.
constexpr int64_t kTileRows = 64;

template <typename To, typename From>
void convert_lane(const From* from, int64_t count, std::byte* to, int64_t stride) {
  for (int64_t i = 0; i < count; ++i) {
    To value = convert<To>(from[i]);
    if constexpr (std::is_integral_v<From> && std::is_signed_v<From> &&
                  std::is_floating_point_v<To>) {
      if (from[i] == std::numeric_limits<From>::min()) value = std::numeric_limits<To>::quiet_NaN();
    }
    std::memcpy(to + i * stride, &value, sizeof(value));
  }
}

template <typename To>
void convert_ragged_row(const ColumnData& data, int64_t row, int64_t width, To* to) {
  const int64_t first = row == 0 ? 0 : data.ends[row - 1];
  const int64_t count = std::min(data.ends[row] - first, width);
  std::fill(to + count, to + width, convert<To>(data.padding));
  visit_dtype(data.stored_as, [&](auto zero) {
    const auto* values = static_cast<const decltype(zero)*>(data.lanes[0]) + first;
    convert_lane<To>(values, count, reinterpret_cast<std::byte*>(to), sizeof(To));
  });
}

/// Converts runs of a fixed length, which the compiler turns into vector instructions.
template <typename To>
void widen_bytes(const std::byte* from, int64_t count, To* to) {
  std::array<uint8_t, 16> run{};
  constexpr auto kRun = static_cast<int64_t>(run.size());
  int64_t done = 0;
  for (; done + kRun <= count; done += kRun) {
    std::memcpy(run.data(), from + done, kRun);
    for (int64_t i = 0; i < kRun; ++i) to[done + i] = run[i];
  }
  for (; done < count; ++done) to[done] = std::to_integer<uint8_t>(from[done]);
}

/// A batch needs no more room than the table can fill.
Batching fitted_to(Batching batching, int64_t rows) {
  require(batching.batch_size > 0 && batching.epochs >= 0, "A batch needs at least one row.");
  const double total = static_cast<double>(rows) * static_cast<double>(batching.epochs);
  if (batching.epochs != Batching::kEndless && total < static_cast<double>(batching.batch_size)) {
    batching.batch_size = static_cast<int64_t>(total);
  }
  if (batching.separates_epochs) batching.batch_size = std::min(batching.batch_size, rows);
  return batching;
}

}  // namespace

TableSource::TableSource(BatchLayout layout, std::vector<ColumnData> data, int64_t rows,
                         Batching batching)
    : TableSource(std::move(layout), fitted_to(batching, rows)) {
  replace_data(std::move(data), rows);
}

TableSource::TableSource(BatchLayout layout, Batching batching)
    : layout_(std::move(layout)), batching_(batching) {
  for (const TensorType& row : layout_.blocks()) {
    blocks_.emplace_back(row.with_shape({batching_.batch_size, row.shape[0]}));
    batch_.push_back({blocks_.back().raw(), row.bytes()});
  }
  for (size_t i = 0; i < layout_.columns().size(); ++i) {
    const DType dtype = layout_.columns()[i].type.dtype;
    batch_slots_.push_back(
        {layout_.place(i).block, layout_.place(i).offset * size_of(dtype), dtype});
  }
}

void TableSource::replace_data(std::vector<ColumnData> data, int64_t rows) {
  require(rows <= std::numeric_limits<int32_t>::max(), "A table can have at most 2^31 - 1 rows.");
  require(data.size() == layout_.columns().size(), "A table needs data for each column.");
  for (size_t i = 0; i < data.size(); ++i) {
    const Column& column = layout_.columns()[i];
    require(data[i].ends != nullptr ||
                static_cast<int64_t>(data[i].lanes.size()) == column.type.shape.elements(),
            "Column `", column.name, "` does not have shape ", column.type.shape, ".");
  }
  data_ = std::move(data);
  rows_ = rows;
  chosen_.clear();
  is_ragged_ = std::any_of(data_.begin(), data_.end(), [](const auto& x) { return x.ends; });
  packed_ = order_ = {};
  fingerprint_.reset();
  rewind();
}

void TableSource::choose_rows(Integers rows) {
  chosen_ = std::move(rows);
  rows_ = static_cast<int64_t>(chosen_.size());
  rewind();
}

void TableSource::set_dictionary(size_t column, const Dictionary& dictionary) {
  Tensor& block = blocks_.at(layout_.place(column).block);
  block = block.view({block.dtype(), block.shape(), dictionary});
  ++revision_;
}

void TableSource::rewind() {
  epoch_ = 0;
  position_ = rows_;
  has_whole_batch_ = false;
}

void TableSource::convert_rows(int64_t first, int64_t count, const std::vector<Destination>& to,
                               const std::vector<Slot>& slots) const {
  for (int64_t done = 0, tile = 0; done < count; done += tile) {
    tile = std::min(kTileRows, count - done);
    const int64_t from = chosen_.empty() ? first + done : chosen_[first + done];
    // A tile's rows must be neighbours in the data.
    for (int64_t i = 1; i < tile && !chosen_.empty(); ++i) {
      if (chosen_[first + done + i] != from + i) tile = i;
    }
    for (size_t i = 0; i < data_.size(); ++i) {
      if (data_[i].is_unread) continue;
      const Slot& slot = slots[i];
      const int64_t stride = to[slot.destination].stride;
      visit_dtype(slot.dtype, [&](auto zero) {
        using To = decltype(zero);
        std::byte* out = to[slot.destination].start + done * stride + slot.offset;
        if (data_[i].ends != nullptr) {
          for (int64_t row = 0; row < tile; ++row) {
            convert_ragged_row(data_[i], from + row, layout_.columns()[i].type.shape.elements(),
                               reinterpret_cast<To*>(out + row * stride));
          }
          return;
        }
        for (const void* lane : data_[i].lanes) {
          if (data_[i].stored_as == DType::kInt64) {
            convert_lane<To>(static_cast<const int64_t*>(lane) + from, tile, out, stride);
          } else if (data_[i].stored_as == DType::kFloat64) {
            convert_lane<To>(static_cast<const double*>(lane) + from, tile, out, stride);
          } else if (data_[i].stored_as == ColumnData::kByte) {
            convert_lane<To>(static_cast<const uint8_t*>(lane) + from, tile, out, stride);
          } else {
            convert_lane<To>(static_cast<const int32_t*>(lane) + from, tile, out, stride);
          }
          out += sizeof(To);
        }
      });
    }
  }
}

void TableSource::convert_chosen_rows(const int32_t* numbers, int64_t count,
                                      std::vector<Destination> to) const {
  for (int64_t i = 0; i < count; ++i) {
    convert_rows(numbers[i], 1, to, batch_slots_);
    for (Destination& block : to) block.start += block.stride;
  }
}

std::vector<Tensor> TableSource::blocks_of(const int32_t* numbers, int64_t count) const {
  std::vector<Tensor> blocks;
  std::vector<Destination> to;
  for (const TensorType& row : layout_.blocks()) {
    to.push_back({blocks.emplace_back(row.with_shape({count, row.shape[0]})).raw(), row.bytes()});
  }
  numbers == nullptr ? convert_rows(0, count, to, batch_slots_)
                     : convert_chosen_rows(numbers, count, to);
  return blocks;
}

std::vector<TableSource::Slot> TableSource::lay_out_record() {
  std::vector<Slot> slots = batch_slots_;
  std::vector<size_t> columns(slots.size());
  std::iota(columns.begin(), columns.end(), 0);
  std::sort(columns.begin(), columns.end(), [&slots](size_t a, size_t b) {
    return std::tie(slots[a].destination, slots[a].offset) <
           std::tie(slots[b].destination, slots[b].offset);
  });
  pieces_.clear();
  record_bytes_ = 0;
  keeps_bytes_ = false;
  for (const size_t i : columns) {
    const Slot& in_batch = batch_slots_[i];
    const int64_t elements = layout_.columns()[i].type.shape.elements();
    const bool widens = data_[i].stored_as == ColumnData::kByte && size_of(in_batch.dtype) > 1;
    slots[i] = {0, record_bytes_, widens ? ColumnData::kByte : in_batch.dtype};
    if (elements == 0) continue;
    if (pieces_.empty() || pieces_.back().block != in_batch.destination ||
        pieces_.back().widens != widens) {
      pieces_.push_back({in_batch.destination, in_batch.offset, record_bytes_, 0, widens});
    }
    pieces_.back().bytes += elements * size_of(slots[i].dtype);
    record_bytes_ += elements * size_of(slots[i].dtype);
    keeps_bytes_ = keeps_bytes_ || widens;
  }
  return slots;
}

void TableSource::pack(Host& host) {
  constexpr int64_t kBytesPerPoll = int64_t{8} << 20;
  const std::vector<Slot> slots = lay_out_record();
  int64_t own_row_bytes = 0;
  for (const ColumnData& column : data_) {
    own_row_bytes += static_cast<int64_t>(column.lanes.size()) * size_of(column.stored_as);
  }
  Tensor records;
  try {
    // The records may take half of what the caller's columns leave, since the model needs room too.
    check_host_room(rows_ * (own_row_bytes + 2 * record_bytes_));
    records = Tensor({DType::kBool, {rows_, record_bytes_}});
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kResourceExhausted) throw;
    return;
  }
  const int64_t rows_per_poll = kTileRows + kBytesPerPoll / std::max<int64_t>(record_bytes_, 1);
  for (int64_t first = 0; first < rows_; first += rows_per_poll) {
    convert_rows(first, std::min(rows_per_poll, rows_ - first),
                 {{records.raw() + first * record_bytes_, record_bytes_}}, slots);
    host.check_interrupt();
  }
  packed_ = records;
}

void TableSource::start(Host& host, uint64_t seed, uint64_t stream) {
  seed_ = seed;
  stream_ = stream;
  rewind();
  const bool converts_little =
      batching_.epochs == 1 ||
      std::any_of(data_.begin(), data_.end(), [](const auto& x) { return x.is_unread; });
  if (order_ || (!batching_.shuffle && converts_little)) return;
  if (!is_ragged_) pack(host);
  if (packed_ || batching_.shuffle) order_ = Tensor({DType::kInt32, {rows_}});
}

void TableSource::skip(int64_t batches) {
  int64_t done = 0;
  const bool overflows = __builtin_mul_overflow(batches, batching_.batch_size, &done);
  require(batches >= 0 && !overflows, "Can't skip ", batches, " batches.");
  if (done == 0 || rows_ == 0) return;
  if (batching_.separates_epochs) {
    const int64_t per_epoch = (rows_ + batching_.batch_size - 1) / batching_.batch_size;
    done = batches / per_epoch * rows_ + batches % per_epoch * batching_.batch_size;
  }
  if (batching_.epochs != Batching::kEndless && done / rows_ >= batching_.epochs) {
    done = batching_.epochs * rows_;
  }
  epoch_ = (done - 1) / rows_;
  begin_epoch();
  position_ = (done - 1) % rows_ + 1;
}

uint64_t TableSource::fingerprint() {
  if (fingerprint_) return *fingerprint_;
  uint64_t hash = hash_bytes(text(rows_, " ", batching_.batch_size, " ", batching_.epochs, " ",
                                  batching_.shuffle, batching_.separates_epochs ? " apart" : ""));
  for (size_t i = 0; i < data_.size(); ++i) {
    hash = hash_bytes(text(layout_.columns()[i].name, layout_.columns()[i].type), hash);
    if (const Dictionary& words = layout_.columns()[i].type.dictionary) {
      for (const std::string& word : *words) hash = hash_bytes(word, hash);
    }
    const int32_t* ends = data_[i].ends;
    if (ends != nullptr) {
      hash = hash_bytes({reinterpret_cast<const char*>(ends), rows_ * sizeof(*ends)}, hash);
    }
    const int64_t values = ends == nullptr ? rows_ : ends[rows_ - 1];
    const auto bytes = static_cast<size_t>(values * size_of(data_[i].stored_as));
    for (const void* lane : data_[i].lanes)
      hash = hash_bytes({static_cast<const char*>(lane), bytes}, hash);
  }
  fingerprint_ = hash;
  return hash;
}

void TableSource::begin_epoch() {
  ++epoch_;
  position_ = 0;
  shuffled_ = batching_.shuffle ? 0 : rows_;
  if (order_ && !has_whole_batch_) {
    std::iota(order_.data<int32_t>(), order_.data<int32_t>() + rows_, 0);
  }
}

// Fisher and Yates's shuffle, done a little ahead of the batches so that no step stalls on it.
void TableSource::shuffle_up_to(int64_t end) {
  constexpr int64_t kLead = 1024;
  if (shuffled_ >= std::min(end, rows_)) return;
  const RandomStream random(seed_, random_key("shuffle") + stream_, epoch_);
  auto* order = order_.data<int32_t>();
  const int64_t last = std::min(end + kLead, rows_);
  const int64_t rows = rows_;
  for (int64_t i = shuffled_; i < last; ++i) {
    std::swap(order[i], order[i + random.below(i, static_cast<uint32_t>(rows - i))]);
  }
  shuffled_ = last;
}

void TableSource::widen_rows(const Piece& piece, const int32_t* order, int64_t count,
                             std::byte* to) const {
  constexpr int64_t kRowsAhead = 2;
  const std::byte* from = packed_.raw() + piece.in_record;
  for (int64_t i = 0; i < count; ++i, to += batch_[piece.block].stride) {
    const std::byte* later = from + order[std::min(i + kRowsAhead, count - 1)] * record_bytes_;
    for (int64_t at = 0; at < piece.bytes; at += kBufferAlignment) __builtin_prefetch(later + at);
    visit_dtype(blocks_[piece.block].dtype(), [&](auto zero) {
      widen_bytes(from + order[i] * record_bytes_, piece.bytes,
                  reinterpret_cast<decltype(zero)*>(to));
    });
  }
}

void TableSource::gather_rows(int64_t count, int64_t filled) {
  shuffle_up_to(position_ + 2 * count);
  const int32_t* order = order_.data<int32_t>() + position_;
  if (!packed_) {
    std::vector<Destination> to = batch_;
    for (Destination& block : to) block.start += filled * block.stride;
    return convert_chosen_rows(order, count, std::move(to));
  }
  const int64_t record_bytes = record_bytes_;
  // The next batch's rows come from memory while this batch is computed.
  int64_t upcoming = std::min(count, rows_ - position_ - count);
  const int64_t second_line = std::min<int64_t>(record_bytes - 1, 64);
  for (const Piece& piece : pieces_) {
    const int64_t stride = batch_[piece.block].stride;
    const std::byte* from = packed_.raw() + piece.in_record;
    std::byte* start = batch_[piece.block].start + filled * stride + piece.in_block;
    if (piece.widens) {
      widen_rows(piece, order, count, start);
      continue;
    }
    with_copier(piece.bytes, [=](auto copy) {
      std::byte* to = start;
      int64_t i = 0;
#pragma GCC unroll 2
      for (; i < upcoming; ++i, to += stride) {
        copy(to, from + order[i] * record_bytes);
        const std::byte* later = from + order[count + i] * record_bytes;
        __builtin_prefetch(later);
        __builtin_prefetch(later + second_line);
      }
#pragma GCC unroll 4
      for (; i < count; ++i, to += stride) copy(to, from + order[i] * record_bytes);
    });
    upcoming = 0;
  }
}

bool TableSource::has_next() {
  const bool has_epoch_left = batching_.epochs == Batching::kEndless || epoch_ < batching_.epochs;
  return rows_ > 0 && (position_ < rows_ || has_epoch_left);
}

template <typename Take>
int64_t TableSource::advance(const Take& take) {
  int64_t filled = 0;
  while (rows_ > 0 && filled < batching_.batch_size) {
    if (position_ == rows_) {
      if (!has_next() || (batching_.separates_epochs && filled > 0)) break;
      begin_epoch();
    }
    const int64_t count = std::min(batching_.batch_size - filled, rows_ - position_);
    take(count, filled);
    position_ += count;
    filled += count;
  }
  return filled;
}

int64_t TableSource::next() {
  return advance([this](int64_t count, int64_t filled) {
    // Every batch is then the same.
    const bool is_whole = !batching_.shuffle && count == batching_.batch_size && count == rows_;
    if (is_whole && std::exchange(has_whole_batch_, true)) return;
    if (order_) return gather_rows(count, filled);
    // A batch that runs on into the next epoch is filled in several stretches.
    if (filled == 0) return convert_rows(position_, count, batch_, batch_slots_);
    std::vector<Destination> rest = batch_;
    for (Destination& block : rest) block.start += filled * block.stride;
    convert_rows(position_, count, rest, batch_slots_);
  });
}

int64_t TableSource::next_row_numbers(int32_t* numbers) {
  return advance([this, numbers](int64_t count, int64_t filled) {
    shuffle_up_to(position_ + count);
    std::copy_n(order_.data<int32_t>() + position_, count, numbers + filled);
  });
}

}  // namespace tenterhook
