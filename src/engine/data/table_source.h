#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "data/batch_layout.h"
#include "data/source.h"

namespace tenterhook {

/// A column of a table, in memory that the caller owns and the engine only reads.
struct ColumnData {
  /// A byte that holds a number from 0 to 255, and is never missing.
  static constexpr DType kByte = DType::kBool;

  /// kFloat64, kInt32, kInt64 or kByte. Values are converted to the dtype of the layout's column.
  DType stored_as;
  /// For each element of a row's value, in row-major order, that element of every row.
  std::vector<const void*> lanes;
  /// A ragged column has one lane, with all the values of one row after those of the last. These
  /// are where each row's values end. A row is filled out with `padding` when it is read.
  const int32_t* ends = nullptr;
  double padding = 0;
  /// If nothing will read the column from a batch, batches leave its memory untouched.
  bool is_unread = false;

  /// Returns NaN if the value is missing.
  double at(const void* lane, int64_t row) const {
    constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();
    if (stored_as == DType::kFloat64) return static_cast<const double*>(lane)[row];
    if (stored_as == kByte) return static_cast<const uint8_t*>(lane)[row];
    if (stored_as == DType::kInt64) {
      const int64_t number = static_cast<const int64_t*>(lane)[row];
      return number == std::numeric_limits<int64_t>::min() ? kMissing : static_cast<double>(number);
    }
    const int32_t number = static_cast<const int32_t*>(lane)[row];
    return number == kMissingInteger ? kMissing : number;
  }
};

struct Batching {
  static constexpr int64_t kEndless = 0;

  int64_t batch_size = 128;
  int64_t epochs = 1;
  bool shuffle = false;
  /// Whether each epoch ends its batch, which may then be short.
  bool separates_epochs = false;
};

/// Batches from a table in memory. By default they run on across epochs, so only the last is short.
/// A table that is shuffled or repeated is packed into a record for each row once, in which a
/// column of bytes stays bytes. A single pass in order converts each batch as it goes and needs no
/// copy. So does a table whose records there is no room for, and one with a ragged column, whose
/// padding could be far larger than its values.
class TableSource final : public Source {
 public:
  TableSource(BatchLayout layout, std::vector<ColumnData> data, int64_t rows, Batching batching);
  /// Makes a table with no rows yet, and with room for a full batch.
  TableSource(BatchLayout layout, Batching batching);

  /// Reads another table from now on, from its first row.
  void replace_data(std::vector<ColumnData> data, int64_t rows);
  /// Keeps to these of the table's rows, which must be in it. Call it before start().
  void choose_rows(Integers rows);
  /// Gives a column of strings the words that its codes stand for from now on.
  void set_dictionary(size_t column, const Dictionary& dictionary);

  bool is_ragged() const { return is_ragged_; }
  /// Returns a tensor for each block, with the `count` rows that `numbers` name, or else the first.
  std::vector<Tensor> blocks_of(const int32_t* numbers, int64_t count) const;

  void start(Host& host, uint64_t seed, uint64_t stream) override;
  void skip(int64_t batches) override;
  uint64_t fingerprint() override;
  int64_t next() override;
  Tensor records() const override { return keeps_bytes_ ? Tensor() : packed_; }
  int64_t next_row_numbers(int32_t* numbers) override;
  bool has_next() override;
  bool ends_epoch() override { return epoch_ > 0 && position_ == rows_; }
  const std::vector<Tensor>& blocks() const override { return blocks_; }
  int64_t revision() const override { return revision_; }
  int64_t epoch() const override { return epoch_; }

 private:
  /// Where a block's part of row 0 goes, and the distance to the next row's.
  struct Destination {
    std::byte* start;
    int64_t stride;
  };

  /// Where in a row of which destination a column goes, and as what.
  struct Slot {
    size_t destination;
    int64_t offset;  ///< In bytes.
    DType dtype;
  };

  /// A stretch of a record that goes to one stretch of a block's row. Positions are in bytes.
  struct Piece {
    size_t block;
    int64_t in_block;
    int64_t in_record;
    int64_t bytes;
    /// Whether each of its bytes becomes one element of a wider dtype.
    bool widens;
  };

  void convert_rows(int64_t first, int64_t count, const std::vector<Destination>& to,
                    const std::vector<Slot>& slots) const;
  void convert_chosen_rows(const int32_t* numbers, int64_t count,
                           std::vector<Destination> to) const;
  /// Fills `pieces_`, and returns each column's slot in a record.
  std::vector<Slot> lay_out_record();
  /// Leaves `packed_` empty if there is no room.
  void pack(Host& host);
  void rewind();
  void begin_epoch();
  void shuffle_up_to(int64_t end);
  /// Calls `take(count, filled)` for each stretch of the batch that lies within one epoch.
  template <typename Take>
  int64_t advance(const Take& take);
  void widen_rows(const Piece& piece, const int32_t* order, int64_t count, std::byte* to) const;
  void gather_rows(int64_t count, int64_t filled);

  BatchLayout layout_;
  std::vector<ColumnData> data_;
  int64_t rows_ = 0;
  /// If there are any, these are the places of the rows in the data.
  Integers chosen_;
  bool is_ragged_ = false;
  Batching batching_;

  std::vector<Tensor> blocks_;
  std::vector<Destination> batch_;
  std::vector<Slot> batch_slots_;
  Tensor packed_;
  std::vector<Piece> pieces_;
  int64_t record_bytes_ = 0;
  bool keeps_bytes_ = false;
  int64_t revision_ = 0;
  Tensor order_;

  std::optional<uint64_t> fingerprint_;
  uint64_t seed_ = 0;
  uint64_t stream_ = 0;
  int64_t epoch_ = 0;
  int64_t position_ = 0;
  int64_t shuffled_ = 0;
  bool has_whole_batch_ = false;
};

}  // namespace tenterhook
