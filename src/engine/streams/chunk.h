#pragma once

#include <cstdint>
#include <deque>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/tensor.h"
#include "core/text.h"

// Rows of files, parsed into columns.

namespace tenterhook {

/// Text, times and codes are held as words, and the others as doubles. A time may be only a date.
/// A code is text that can also be read as a number, such as `01067`. Both differ from text in
/// that their spaces and quotes don't count.
enum class FieldType { kNumber, kInteger, kLogical, kTime, kCode, kText };

constexpr bool holds_words(FieldType type) {
  return type == FieldType::kTime || type == FieldType::kCode || type == FieldType::kText;
}

/// By the names that R has for them.
FieldType parse_field_type(std::string_view name);
std::string to_string(FieldType type);

constexpr double kMissingNumber = std::numeric_limits<double>::quiet_NaN();
constexpr int32_t kMissingCode = -1;

/// A column that is wanted from a file.
struct Field {
  std::string name;
  FieldType type = FieldType::kNumber;
  /// The values in each row, or nothing for any number.
  std::optional<int64_t> width = 1;
  /// For a record that lacks the field: `width` values, or none if it is then missing.
  std::vector<double> default_numbers = {};
  Strings default_words = {};
  /// Whether the type is a guess from first rows that held only whole numbers. Such a column may
  /// turn out to hold codes or ids, so a later cell that would not keep its value is an error.
  bool may_hold_codes = false;
};

/// Messages about what a reader assumed, each under the name of the option that would settle it.
using ReadingNotes = std::map<std::string, std::string>;

/// Values, row after row.
class ChunkColumn {
 public:
  ChunkColumn() = default;
  ChunkColumn(const ChunkColumn&) = delete;
  ChunkColumn& operator=(const ChunkColumn&) = delete;

  /// Returns whether the word is new to the column.
  bool add_word(std::string_view word);
  /// What the codes index, as the file has them.
  const std::deque<std::string>& words() const { return words_; }
  int64_t bytes() const;

  std::vector<double> numbers;
  std::vector<int32_t> codes;
  /// For a field with no width, how many values each row has.
  std::vector<int32_t> counts;

 private:
  std::deque<std::string> words_;
  std::unordered_map<std::string_view, int32_t> code_of_;
  int64_t word_bytes_ = 0;
};

struct Chunk {
  explicit Chunk(size_t fields) : columns(fields) {}

  int64_t rows() const { return static_cast<int64_t>(lines.size()); }

  std::vector<ChunkColumn> columns;
  /// For each row, the position of its file, and its line or record there, from 1.
  std::vector<int32_t> files;
  std::vector<int64_t> lines;
  ReadingNotes notes;
};

/// Reads one file.
class RowReader {
 public:
  virtual ~RowReader() = default;
  /// Adds a row to the columns, and gives its line or record; 0 at the end. Errors name both that
  /// and the file.
  virtual int64_t read_row(std::vector<ChunkColumn>& columns) = 0;
  /// Returns the notes that have arisen since the last call.
  virtual ReadingNotes take_notes() { return {}; }
};

}  // namespace tenterhook
