#include "data/stream_source.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/copy.h"
#include "core/error.h"
#include "core/random.h"

namespace tenterhook {

StreamSource::StreamSource(BatchLayout layout, std::unique_ptr<WindowReader> reader,
                           StreamOptions options)
    : layout_(std::move(layout)), reader_(std::move(reader)), options_(options) {
  require(options.batching.batch_size > 0 && options.shuffle_rows > 0,
          "A batch needs at least one row.");
  for (const TensorType& row : layout_.blocks()) {
    blocks_.emplace_back(row.with_shape({options.batching.batch_size, row.shape[0]}));
  }
  for (size_t i = 0; i < layout_.columns().size(); ++i) {
    const Dictionary& dictionary = layout_.columns()[i].type.dictionary;
    if (!dictionary) continue;
    Words& words = words_.emplace_back(Words{i, layout_.place(i).block});
    for (size_t code = 0; code < dictionary->size(); ++code) {
      words.code_of.emplace((*dictionary)[code], code);
    }
  }
}

void StreamSource::start(Host& /*host*/, uint64_t seed, uint64_t stream) {
  seed_ = seed;
  stream_ = stream;
  batches_ = 0;
  is_broken_ = false;
  rewind();
}

void StreamSource::rewind() {
  batch_epoch_ = epoch_ = rows_in_epoch_ = window_rows_ = position_ = 0;
  is_epoch_open_ = has_run_dry_ = false;
}

template <typename Move>
auto StreamSource::recovering(const Move& move) {
  if (std::exchange(is_broken_, true)) {
    rewind();
    pass_over(batches_);
  }
  const auto result = move();
  is_broken_ = false;
  return result;
}

void StreamSource::skip(int64_t batches) {
  require(batches >= 0, "Can't skip ", batches, " batches.");
  // Now, and not when the next batch is wanted, because epoch() must be right.
  batches_ = batches;
  is_broken_ = true;
  recovering([] { return true; });
}

void StreamSource::pass_over(int64_t batches) {
  const Batching& batching = options_.batching;
  for (int64_t done = 0; done < batches && advance(false) > 0;) {
    ++done;
    if (!epoch_length_ || !options_.has_fixed_length) continue;
    // With the length known, go straight to the epoch in which the last batch ends.
    const int64_t length = *epoch_length_;
    const int64_t per_epoch = (length + batching.batch_size - 1) / batching.batch_size;
    int64_t rows = 0;
    require(!__builtin_mul_overflow(batches, batching.batch_size, &rows), "Can't skip ", batches,
            " batches.");
    if (batching.separates_epochs) {
      rows = batches / per_epoch * length + batches % per_epoch * batching.batch_size;
    }
    if (batching.epochs != Batching::kEndless && rows / length >= batching.epochs) {
      rows = batching.epochs * length;
    }
    rewind();
    epoch_ = (rows - 1) / length;
    for (rows -= epoch_ * length; rows > 0 && has_row();) {
      const int64_t count = std::min(rows, window_rows_ - position_);
      position_ += count;
      rows -= count;
    }
    batch_epoch_ = epoch_;
    return;
  }
}

bool StreamSource::has_row_in_epoch() {
  if (position_ < window_rows_) return true;
  if (!is_epoch_open_) return false;
  table_.reset();
  window_.clear();
  position_ = window_rows_ = 0;
  window_rows_ = reader_->advance();
  rows_in_epoch_ += window_rows_;
  is_epoch_open_ = window_rows_ > 0;
  if (!is_epoch_open_ && rows_in_epoch_ > 0) epoch_length_ = rows_in_epoch_;
  return is_epoch_open_;
}

bool StreamSource::has_row() {
  if (has_row_in_epoch()) return true;
  const int64_t epochs = options_.batching.epochs;
  if (has_run_dry_ || (epochs != Batching::kEndless && epoch_ >= epochs)) return false;
  ++epoch_;
  const RandomStream random(seed_, random_key("passes") + stream_, epoch_);
  reader_->open(static_cast<uint32_t>(random.bits(0) >> 33));
  is_epoch_open_ = true;
  rows_in_epoch_ = 0;
  if (has_row_in_epoch()) return true;
  // A pass with no rows ends the stream, which might otherwise go round for ever.
  has_run_dry_ = true;
  return false;
}

int64_t StreamSource::advance(bool fills) {
  const Batching& batching = options_.batching;
  int64_t filled = 0;
  while (filled < batching.batch_size &&
         (batching.separates_epochs && filled > 0 ? has_row_in_epoch() : has_row())) {
    const int64_t count = std::min(batching.batch_size - filled, window_rows_ - position_);
    if (fills) copy_rows(count, filled);
    position_ += count;
    filled += count;
    batch_epoch_ = epoch_;
  }
  return filled;
}

int64_t StreamSource::next() {
  const int64_t rows = recovering([this] { return advance(true); });
  batches_ += rows > 0;
  return rows;
}

bool StreamSource::has_next() {
  return recovering([this] { return has_row(); });
}

bool StreamSource::ends_epoch() {
  return recovering(
      [this] { return batch_epoch_ > 0 && (batch_epoch_ < epoch_ || !has_row_in_epoch()); });
}

void StreamSource::load_window(int64_t filled) {
  StreamWindow window = reader_->read();
  require(window.rows == window_rows_, "A window has ", window.rows, " rows, not ", window_rows_,
          ".");
  table_.emplace(layout_, std::move(window.data), window.rows, Batching{1});
  if (!table_->is_ragged()) window_ = table_->blocks_of(nullptr, window.rows);
  for (Words& words : words_) admit_words(words, window.dictionaries.at(words.column), filled);

  order_.resize(window_rows_);
  std::iota(order_.begin(), order_.end(), 0);
  if (!options_.batching.shuffle) return;
  const RandomStream random(seed_, random_key("shuffle") + stream_, epoch_);
  const int64_t earlier_rows = rows_in_epoch_ - window_rows_;
  for (int64_t first = 0; first < window_rows_; first += options_.shuffle_rows) {
    const int64_t end = std::min(window_rows_, first + options_.shuffle_rows);
    for (int64_t i = first; i < end; ++i) {
      std::swap(order_[i],
                order_[i + random.below(earlier_rows + i, static_cast<uint32_t>(end - i))]);
    }
  }
}

// Each new dictionary costs a new plan. Keeping the old words spares most of those for a column
// with few, and dropping them bounds the memory for one with many.
void StreamSource::admit_words(Words& words, const Dictionary& incoming, int64_t filled) {
  constexpr size_t kMostKept = 20'000;
  Tensor& block = blocks_[words.block];
  const auto is_known = [&words](const std::string& word) { return words.code_of.count(word) > 0; };
  if (!std::all_of(incoming->begin(), incoming->end(), is_known)) {
    const Dictionary old = block.type().dictionary;
    const int64_t in_batch = filled * block.shape()[1];
    const auto dictionary = std::make_shared<Strings>();
    // Reserved, because the map points into it.
    dictionary->reserve(old->size() + incoming->size());
    words.code_of.clear();
    const auto code_of = [&](const std::string& word) {
      if (const auto known = words.code_of.find(word); known != words.code_of.end()) {
        return known->second;
      }
      const auto code = static_cast<int32_t>(dictionary->size());
      return words.code_of[dictionary->emplace_back(word)] = code;
    };
    if (old->size() <= kMostKept) std::for_each(old->begin(), old->end(), code_of);
    for (auto* code = block.data<int32_t>(); code < block.data<int32_t>() + in_batch; ++code) {
      if (*code >= 0) *code = code_of((*old)[*code]);
    }
    std::for_each(incoming->begin(), incoming->end(), code_of);
    block = block.view({DType::kString, block.shape(), dictionary});
    ++revision_;
  }
  words.recoded = {kPaddingCode, kPaddingCode + 1};
  for (const std::string& word : *incoming) words.recoded.push_back(words.code_of.at(word));
}

void StreamSource::copy_rows(int64_t count, int64_t filled) {
  if (!table_) load_window(filled);
  const int32_t* order = order_.data() + position_;
  const bool is_ragged = table_->is_ragged();
  if (is_ragged) window_ = table_->blocks_of(order, count);
  for (size_t i = 0; i < blocks_.size(); ++i) {
    const int64_t stride = layout_.blocks()[i].bytes();
    std::byte* to = blocks_[i].raw() + filled * stride;
    const std::byte* from = window_[i].raw();
    if (is_ragged) {
      std::copy_n(from, count * stride, to);
      continue;
    }
    with_copier(stride, [=](auto copy) {
      for (int64_t row = 0; row < count; ++row) copy(to + row * stride, from + order[row] * stride);
    });
  }
  for (const Words& words : words_) {
    const int64_t width = blocks_[words.block].shape()[1];
    auto* codes = blocks_[words.block].data<int32_t>();
    for (int64_t i = filled * width; i < (filled + count) * width; ++i) {
      codes[i] = words.recoded.at(codes[i] - kPaddingCode);
    }
  }
}

}  // namespace tenterhook
