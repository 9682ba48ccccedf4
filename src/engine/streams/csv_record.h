#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// Splits text into records and cells, as RFC 4180 has them. Beyond it, a line may end in LF, CRLF
// or CR, spaces around a cell don't count, and a quote within a plain cell is an ordinary letter.

namespace tenterhook {

constexpr size_t kMaxCsvRecordBytes = size_t{16} << 20;
constexpr size_t kMaxCsvCellBytes = size_t{1} << 20;
constexpr size_t kMaxCsvCells = 100'000;

struct CsvCell {
  /// Within any quotes. Points into the text that was split.
  std::string_view text;
  bool is_quoted = false;
};

struct CsvRecord {
  enum class Status { kWhole, kIncomplete, kOpenQuote, kTextAfterQuote, kTooManyCells };

  /// Takes the first record of `text`. Unless that `is_all` there is, the record may be incomplete.
  Status split(std::string_view text, char delimiter, bool is_all);

  bool is_blank() const;

  std::vector<CsvCell> cells;
  size_t bytes = 0;
  int64_t lines = 0;
};

/// A cell's text with doubled quotes made single and line ends made LF, in `scratch` if need be.
std::string_view unescaped(const CsvCell& cell, std::string& scratch);

}  // namespace tenterhook
