#include "streams/csv_dialect.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "core/error.h"
#include "io/unicode.h"
#include "streams/number_lookalikes.h"
#include "streams/text_values.h"

namespace tenterhook {
namespace {

using Status = CsvRecord::Status;

constexpr size_t kSampleRows = 2000;
constexpr size_t kRowsForDelimiter = 100;
constexpr size_t kMostTitleRows = 30;

/// Where a record starts.
struct Place {
  size_t offset = 0;
  int64_t line = 1;
};

struct Line : CsvRecord {
  Place place;
  bool follows_blank = false;

  Place after() const { return {place.offset + bytes, place.line + lines}; }
  bool is_comment() const { return !cells[0].is_quoted && cells[0].text.substr(0, 1) == "#"; }
  /// A header's first cell may be empty, over the names of the rows.
  size_t filled() const {
    return 1 + std::count_if(cells.begin() + 1, cells.end(),
                             [](const CsvCell& cell) { return !cell.text.empty(); });
  }
};

bool is_value(const CsvCell& cell) {
  return parse_number(cell.text, '.', true) || parse_number(cell.text, ',', true) ||
         parse_logical(cell.text) || starts_like_date(cell.text);
}

/// The first lines that are not blank, as one delimiter splits them.
struct Sample {
  Sample(std::string_view text, bool is_all, Place from, char delimiter, size_t most) : end(from) {
    Line line;
    while (lines.size() < most && end.offset < text.size()) {
      status = line.split(text.substr(end.offset), delimiter, is_all);
      if (status != Status::kWhole) break;
      line.place = end;
      end = line.after();
      if (!line.is_blank()) lines.push_back(line);
      line.follows_blank = line.is_blank();
    }
    std::map<size_t, size_t> lines_by_width;
    for (const Line& each : lines) {
      if (each.cells.size() > 1 && !each.is_comment()) ++lines_by_width[each.cells.size()];
    }
    for (const auto& [cells, count] : lines_by_width) {
      if (count >= agreeing) std::tie(width, agreeing) = std::pair(cells, count);
    }
  }

  /// Whether the delimiter is more than a letter that some values of a lone column have.
  bool looks_like_table() const {
    if (agreeing == 0) return false;
    if (lines[0].cells.size() > 1) return true;
    const auto has_names = [](const Line& line) {
      return line.cells.size() > 1 && !std::all_of(line.cells.begin(), line.cells.end(), is_value);
    };
    return (lines.back().cells.size() > 1 || has_names_over_values()) && agreeing >= 2 &&
           agreeing + kMostTitleRows >= lines.size() &&
           std::any_of(lines.begin(), lines.end(), has_names);
  }

  /// Tells a table between a title and a note from a lone column.
  bool has_names_over_values() const {
    const auto is_row = [&](const Line& line) { return line.cells.size() == width; };
    const auto has_value = [&](const Line& line) {
      return is_row(line) && std::any_of(line.cells.begin(), line.cells.end(), is_value);
    };
    const auto header = std::find_if(lines.begin(), lines.end(), is_row);
    return header != lines.end() && !has_value(*header) &&
           2 * static_cast<size_t>(std::count_if(header, lines.end(), has_value)) >= agreeing;
  }

  /// Commas can be both delimiters and decimal marks only if the numbers are quoted.
  bool quotes_commas() const {
    return std::any_of(lines.begin(), lines.end(), [](const Line& line) {
      return std::any_of(line.cells.begin(), line.cells.end(), [](const CsvCell& cell) {
        return cell.is_quoted && cell.text.find(',') != std::string_view::npos;
      });
    });
  }

  std::vector<Line> lines;
  Place end;
  Status status = Status::kWhole;
  /// The most common number of cells, and how many lines have it.
  size_t width = 1;
  size_t agreeing = 0;
};

Place skip_lines(std::string_view text, int64_t count) {
  Place place;
  for (; place.line <= count && place.offset < text.size(); ++place.line) {
    const size_t end = std::min(text.find_first_of("\r\n", place.offset), text.size() - 1);
    place.offset = end + (text.substr(end, 2) == "\r\n" ? 2 : 1);
  }
  return place;
}

char find_delimiter(std::string_view text, bool is_all, Place from, const CsvOptions& options) {
  // A lone column is read as if by semicolons if its numbers have decimal commas.
  char best = Sample(text, is_all, from, ',', kRowsForDelimiter).agreeing > 0 ? ';' : ',';
  size_t most = 0;
  for (const char delimiter : {'\t', ';', ',', '|'}) {
    const Sample sample(text, is_all, from, delimiter, kRowsForDelimiter);
    if (delimiter == options.decimal_mark && !sample.quotes_commas()) continue;
    if (sample.agreeing <= most || !sample.looks_like_table()) continue;
    std::tie(best, most) = std::pair(delimiter, sample.agreeing);
  }
  return best;
}

/// Tells a header from the titles above it and the rows below, by the later half of the lines.
class HeaderFinder {
 public:
  HeaderFinder(const Sample& sample, const CsvDialect& dialect)
      : lines_(sample.lines), width_(sample.width), dialect_(dialect) {
    for (size_t column = 0; column < width_; ++column) {
      int64_t balance = 0;
      bool is_used = false;
      for (size_t i = lines_.size() / 2; i < lines_.size(); ++i) {
        if (lines_[i].cells.size() != width_) continue;
        const CsvCell& cell = lines_[i].cells[column];
        is_used = is_used || !cell.text.empty();
        if (!dialect.is_missing(cell, false)) balance += is_value(cell) ? 1 : -1;
      }
      used_ += is_used;
      if (balance > 0) value_columns_.push_back(column);
    }
  }

  size_t find() const {
    const size_t limit = std::min(lines_.size(), kMostTitleRows);
    size_t header = 0;
    while (header < limit && !is_wide(lines_[header])) ++header;
    if (header == limit) return 0;
    if (header > 0 && looks_like_row(lines_[header]) && lines_[header - 1].is_comment() &&
        lines_[header - 1].cells.size() == width_) {
      return header - 1;
    }
    // With no values to go by, only its form tells a header that starts with `#` from a comment.
    const size_t first_wide = header;
    while (header > 0 && value_columns_.empty() && is_marked_header(lines_[header - 1])) --header;
    if (header < first_wide) return header;
    for (size_t i = header + 1; i < limit && !looks_like_row(lines_[i - 1]); ++i) {
      const Line& line = lines_[i];
      const bool is_fuller = line.filled() > lines_[header].filled();
      const bool is_better = line.follows_blank || is_fuller ||
                             (lines_[header].cells.size() != width_ && line.cells.size() == width_);
      if (is_better && names_values(line)) header = i;
      if (value_columns_.empty() && i == header + 1 && line.follows_blank && is_fuller) header = i;
    }
    return header;
  }

  /// Whether it has values, and no names, where the rows have values.
  bool looks_like_row(const Line& line) const {
    // The only values may be the numbers of the rows, which have no name.
    if (value_columns_ == std::vector<size_t>{0} && line.cells[0].text.empty()) return false;
    return line.cells.size() == width_ && !value_columns_.empty() && count_names(line) == 0;
  }

 private:
  bool is_wide(const Line& line) const { return !line.is_comment() && 2 * line.filled() > used_; }

  /// Whether the line is like `#id,town` or `# id,town`, and not like `# Towns, by size`.
  bool is_marked_header(const Line& line) const {
    if (!line.is_comment() || width_ == 1 || line.cells.size() != width_ ||
        line.filled() != width_) {
      return false;
    }
    const std::string_view first = line.cells[0].text;
    const bool starts_like_prose =
        first.substr(0, 2) == "# " && first.find(' ', 2) != std::string_view::npos;
    // A cell's text points into the line, so the byte before a later cell is always there.
    const auto is_name = [](const CsvCell& cell) {
      return !is_value(cell) && *(cell.text.data() - 1) != ' ';
    };
    return !starts_like_prose && std::all_of(line.cells.begin() + 1, line.cells.end(), is_name);
  }

  bool names_values(const Line& line) const {
    return is_wide(line) && line.cells.size() == width_ &&
           2 * count_names(line) >= std::max<size_t>(value_columns_.size(), 1);
  }

  size_t count_names(const Line& line) const {
    return std::count_if(value_columns_.begin(), value_columns_.end(), [&](size_t column) {
      return !dialect_.is_missing(line.cells[column], false) && !is_value(line.cells[column]);
    });
  }

  const std::vector<Line>& lines_;
  size_t width_;
  const CsvDialect& dialect_;
  size_t used_ = 0;
  std::vector<size_t> value_columns_;
};

bool is_all_quoted(const CsvRecord& record) {
  return std::all_of(record.cells.begin(), record.cells.end(),
                     [](const CsvCell& cell) { return cell.is_quoted; });
}

void read_names(const Line& header, const std::string& path, CsvDialect& dialect) {
  Strings& names = dialect.names;
  std::string scratch;
  for (const CsvCell& cell : header.cells) {
    if (cell.text.size() > kMaxCsvCellBytes) {
      fail_to_split(Status::kIncomplete, header.place.line, path);
    }
    std::string_view name = trimmed(unescaped(cell, scratch));
    if (names.empty() && header.is_comment() && name.size() > 1) name = trimmed(name.substr(1));
    names.push_back(is_utf8(name) ? std::string(name) : latin1_to_utf8(name));
    if (names.back() != name && dialect.latin1_name.empty()) dialect.latin1_name = names.back();
  }
}

/// Sets the names, and gives the number of lines that are not rows.
size_t find_names(const Sample& sample, const std::string& path, const CsvOptions& options,
                  CsvDialect& dialect) {
  const std::vector<Line>& lines = sample.lines;
  if (options.has_header == false) {
    dialect.names = options.names;
    for (size_t i = 0; options.names.empty() && i < lines[0].cells.size(); ++i) {
      dialect.names.push_back(text("X", i + 1));
    }
    return 0;
  }
  const HeaderFinder finder(sample, dialect);
  const size_t position = options.skip ? 0 : finder.find();
  const Line& header = lines[position];
  const bool quotes_names = is_all_quoted(header) && !is_all_quoted(lines.back());
  if (!options.has_header && !quotes_names && finder.looks_like_row(header)) {
    fail(ErrorCode::kBadData, "Line ", header.place.line, " of `", path,
         "` looks like a row of data, not a header.\nGive the names as `col_names`, or say "
         "`col_names = TRUE` if it is the header.");
  }
  read_names(header, path, dialect);
  // write.table() quotes the names of the rows, and has no cell above them.
  const auto is_named_row = [&](const Line& line) {
    return line.cells.size() == header.cells.size() + 1 && line.cells[0].is_quoted &&
           (line.cells.back().is_quoted || !line.cells.back().text.empty());
  };
  const auto rows = lines.begin() + static_cast<ptrdiff_t>(position) + 1;
  if (is_all_quoted(header) && rows != lines.end() &&
      std::all_of(rows, lines.end(), is_named_row)) {
    dialect.names.insert(dialect.names.begin(), "");
  }
  while (!dialect.names.empty() && dialect.names.back().empty()) dialect.names.pop_back();
  return position + 1;
}

/// Whether any cell has quotes that it could do without.
bool has_needless_quotes(const CsvRecord& record, char delimiter) {
  const std::string special = {delimiter, '"', '\r', '\n'};
  return std::any_of(record.cells.begin(), record.cells.end(), [&](const CsvCell& cell) {
    return cell.is_quoted && cell.text.find_first_of(special) == std::string_view::npos;
  });
}

/// Returns the cells of a column that are not missing, or none unless they are all quoted.
std::vector<std::string_view> quoted_cells(const CsvDialect& dialect, size_t column) {
  std::vector<std::string_view> cells;
  for (const CsvRecord& row : dialect.sample) {
    if (column >= row.cells.size() || dialect.is_missing(row.cells[column], false)) continue;
    if (!row.cells[column].is_quoted) return {};
    cells.push_back(trimmed(row.cells[column].text));
  }
  return cells;
}

/// Tells a file that quotes its numbers from one that has nothing but text, some of it like
/// numbers.
bool quotes_true_numbers(const CsvDialect& dialect, bool doubts_commas) {
  const auto is_number = [](std::string_view cell) { return is_value({cell}); };
  // The first column may hold the numbers of the rows.
  for (size_t i = 1; dialect.quotes_everything && i < dialect.names.size(); ++i) {
    const std::vector<std::string_view> cells = quoted_cells(dialect, i);
    if (std::any_of(cells.begin(), cells.end(), is_number) &&
        !are_lookalikes(cells, {true, doubts_commas}) &&
        std::none_of(cells.begin(), cells.end(), is_zero_padded)) {
      return true;
    }
  }
  return false;
}

/// Finds the columns of quoted text that only resembles numbers. `header` may be null.
void find_lookalikes(const CsvRecord* header, const CsvOptions& options, CsvDialect& dialect) {
  const auto any_row = [&](const auto& test) {
    return std::any_of(dialect.sample.begin(), dialect.sample.end(), test);
  };
  const auto has_bare_fraction = [](const CsvRecord& row) {
    return std::any_of(row.cells.begin(), row.cells.end(), [](const CsvCell& cell) {
      return !cell.is_quoted && cell.text.find_first_of(".,") != std::string_view::npos &&
             is_value(cell);
    });
  };
  const auto quotes_text = [&](const CsvRecord& row) {
    return has_needless_quotes(row, dialect.delimiter);
  };
  const bool doubts_commas =
      options.decimal_mark != ',' && (dialect.delimiter == ',' || any_row(has_bare_fraction));
  const bool marks_text = ((header && quotes_text(*header)) || any_row(quotes_text)) &&
                          !quotes_true_numbers(dialect, doubts_commas);
  const std::set<std::string_view> numbers(options.number_columns.begin(),
                                           options.number_columns.end());
  for (size_t i = 0; i < dialect.names.size(); ++i) {
    dialect.is_lookalike.push_back(
        numbers.count(dialect.names[i]) == 0 &&
        are_lookalikes(quoted_cells(dialect, i), {marks_text, doubts_commas}));
  }
}

/// How many numbers can be read with only one of the marks, and one that differs between them.
struct MarkEvidence {
  void add(const CsvCell& cell) {
    if (cell.text.find_first_of(".,") == std::string_view::npos) return;
    const bool by_point = parse_number(cell.text, '.', true).has_value();
    const bool by_comma = parse_number(cell.text, ',', true).has_value();
    if (by_point && by_comma) {
      (cell.text.find('.') == std::string_view::npos ? unclear_comma : unclear_point) = cell.text;
    } else if (by_point || by_comma) {
      balance += by_point ? 1 : -1;
      ++count;
      if (by_comma && comma_fraction.empty()) comma_fraction = cell.text;
    }
  }

  int64_t count = 0;
  int64_t balance = 0;
  std::string_view unclear_point;
  std::string_view unclear_comma;
  std::string_view comma_fraction;
};

void find_decimal_mark(const std::string& path, CsvDialect& dialect) {
  MarkEvidence plain;
  MarkEvidence all;
  for (const CsvRecord& row : dialect.sample) {
    for (size_t i = 0; i < row.cells.size(); ++i) {
      if (i < dialect.names.size() && dialect.is_lookalike[i]) continue;
      const CsvCell& cell = row.cells[i];
      if (!cell.is_quoted) plain.add(cell);
      all.add(cell);
    }
  }
  // A quoted cell may be text, such as a version.
  const bool has_plain =
      plain.count > 0 || !plain.unclear_point.empty() || !plain.unclear_comma.empty();
  const MarkEvidence& evidence = has_plain && dialect.delimiter != ',' ? plain : all;
  const char usual = dialect.delimiter == ';' ? ',' : '.';
  const int64_t balance =
      dialect.delimiter == ',' && plain.count > 0 ? plain.balance : evidence.balance;
  dialect.is_mark_certain = balance != 0;
  dialect.decimal_mark = balance == 0 ? usual : (balance > 0 ? '.' : ',');
  if (dialect.delimiter == ',' && dialect.decimal_mark == ',') {
    dialect.doubtful_fraction = all.comma_fraction;
  }
  const std::string_view unclear = usual == '.' ? evidence.unclear_comma : evidence.unclear_point;
  if (dialect.is_mark_certain || unclear.empty()) return;
  fail(ErrorCode::kBadData, "In `", path, "`, the mark in `", excerpt(unclear),
       "` may be a decimal mark or may group thousands.\nSay which is the `decimal_mark`.");
}

void check_is_text(std::string_view start, const std::string& path) {
  const std::string_view magic = start.substr(0, 4);
  const bool is_workbook = magic == "PK\3\4" || magic == "\xd0\xcf\x11\xe0";
  if (!is_workbook && start.substr(0, 1024).find('\0') == std::string_view::npos) return;
  fail(ErrorCode::kBadData, "`", path, "` is ",
       is_workbook ? "a workbook or a zip archive" : "not text in UTF-8, UTF-16 or Latin-1",
       ".\nSave it as CSV, either plain or compressed with gzip",
       is_workbook ? "." : ", or give its `encoding`.");
}

}  // namespace

bool CsvDialect::is_missing(const CsvCell& cell, bool is_text) const {
  if (is_text && cell.is_quoted && !quotes_everything) return false;
  const std::string_view text = trimmed(cell.text);
  return (!is_text && text.empty()) ||
         std::find(missing.begin(), missing.end(), text) != missing.end();
}

void fail_to_split(Status status, int64_t line, const std::string& path) {
  const std::string place = text("Line ", line, " of `", path, "` ");
  if (status == Status::kOpenQuote) {
    fail(ErrorCode::kBadData, place, "opens a quote that is never closed.");
  }
  if (status == Status::kTextAfterQuote) {
    fail(ErrorCode::kBadData, place,
         "has text after a closing quote.\nWithin quotes, a quote is written twice.");
  }
  fail(ErrorCode::kResourceExhausted, place, "is too long.\nA row can have ", kMaxCsvCells,
       " cells and ", kMaxCsvRecordBytes >> 20, " MiB, and a cell ", kMaxCsvCellBytes >> 20,
       " MiB. Look for a quote that is not closed.");
}

CsvDialect find_dialect(std::string_view start, bool is_all, const std::string& path,
                        const CsvOptions& options) {
  check_is_text(start, path);
  CsvDialect dialect;
  dialect.missing = options.missing;
  Place from = skip_lines(start, options.skip.value_or(0));
  // Excel's way of naming the delimiter.
  const std::string_view hint = start.substr(0, start.find_first_of("\r\n"));
  const bool has_hint = hint.size() == 5 && hint.substr(0, 4) == "sep=" && hint[4] != '"';
  if (has_hint && from.line == 1) from = skip_lines(start, 1);
  dialect.delimiter = options.delimiter ? *options.delimiter
                      : has_hint        ? hint[4]
                                        : find_delimiter(start, is_all, from, options);

  const Sample sample(start, is_all, from, dialect.delimiter, kSampleRows);
  if (sample.lines.empty()) {
    if (!is_all || sample.status != Status::kWhole) {
      fail_to_split(sample.status, sample.end.line, path);
    }
    dialect.leading_bytes = start.size();
    return dialect;
  }
  const size_t first_row = find_names(sample, path, options, dialect);
  const Place rows = first_row == 0 ? from : sample.lines[first_row - 1].after();
  dialect.leading_bytes = rows.offset;
  dialect.leading_lines = rows.line - 1;
  dialect.sample.assign(sample.lines.begin() + static_cast<ptrdiff_t>(first_row),
                        sample.lines.end());

  const auto has_value = [](const CsvRecord& row) {
    return std::any_of(row.cells.begin() + 1, row.cells.end(), is_value);
  };
  dialect.quotes_everything =
      std::all_of(dialect.sample.begin(), dialect.sample.end(), is_all_quoted) &&
      std::any_of(dialect.sample.begin(), dialect.sample.end(), has_value);
  find_lookalikes(first_row == 0 ? nullptr : &sample.lines[first_row - 1], options, dialect);
  dialect.decimal_mark = options.decimal_mark.value_or('.');
  dialect.is_mark_certain = options.decimal_mark.has_value();
  if (!options.decimal_mark) find_decimal_mark(path, dialect);
  return dialect;
}

}  // namespace tenterhook
