#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/text.h"
#include "streams/csv_record.h"

// Works out how a CSV file is written, from its first lines.

namespace tenterhook {

/// What the user has said. Whatever is empty is found for each file.
struct CsvOptions {
  std::optional<char> delimiter;
  std::optional<char> decimal_mark;
  /// The lines before the header or, with none, before the first row.
  std::optional<int64_t> skip;
  std::optional<bool> has_header;
  /// For files with no header. If there are none, they are X1, X2 and so on.
  Strings names;
  Strings missing = {"", "NA"};
  /// One of iconv's names. Otherwise text is UTF-8 or UTF-16 if it can be, and else Latin-1.
  std::string encoding;
  /// The columns that are known to hold numbers, however their cells are spelt.
  Strings number_columns;
};

struct CsvDialect {
  bool is_missing(const CsvCell& cell, bool is_text) const;

  char delimiter = ',';
  char decimal_mark = '.';
  /// Otherwise the mark is only the usual one, and `1.234` must not pass for 1234.
  bool is_mark_certain = false;
  /// A cell such as `"1,5"`, if only quoted cells between commas speak for a decimal comma.
  std::string doubtful_fraction;
  /// If numbers are quoted too, a quote says nothing of a cell.
  bool quotes_everything = false;
  Strings missing;
  /// For each cell of a row. Empty for one that is not read, such as a row's name.
  Strings names;
  /// The first name that was not UTF-8 and so was read as Latin-1, if there is one.
  std::string latin1_name;
  /// For each name, whether the column is quoted text that only resembles numbers.
  std::vector<bool> is_lookalike;
  /// What comes before the first row.
  size_t leading_bytes = 0;
  int64_t leading_lines = 0;
  /// The whole rows among the first lines, pointing into their text.
  std::vector<CsvRecord> sample;
};

/// `start` is the start of the file's text, or all of it. Throws a bad-data error, which names the
/// option that would settle it, if the file can be read in two ways.
CsvDialect find_dialect(std::string_view start, bool is_all, const std::string& path,
                        const CsvOptions& options);

/// Throws a bad-data error about the record that starts on a line.
[[noreturn]] void fail_to_split(CsvRecord::Status status, int64_t line, const std::string& path);

}  // namespace tenterhook
