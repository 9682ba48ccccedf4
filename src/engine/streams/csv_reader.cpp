#include "streams/csv_reader.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <utility>

#include "io/bytes.h"
#include "io/gzip.h"
#include "io/unicode.h"
#include "streams/number_lookalikes.h"
#include "streams/text_values.h"

namespace tenterhook {
namespace {

using Status = CsvRecord::Status;

std::optional<double> parse_cell(std::string_view text, FieldType type, const CsvDialect& dialect) {
  text = trimmed(text);
  if (type == FieldType::kLogical) {
    if (text == "T" || text == "1") return 1;
    return text == "F" || text == "0" ? 0 : parse_logical(text);
  }
  const std::optional<double> number =
      parse_number(text, dialect.decimal_mark, dialect.is_mark_certain);
  const bool is_integer = number && *number == std::trunc(*number) && std::abs(*number) < 0x1p31;
  return type == FieldType::kNumber || is_integer ? number : std::nullopt;
}

/// A file's text from its first row on, and how it is written.
struct OpenedCsv {
  OpenedCsv(FileSystem& files, const std::string& path, const CsvOptions& options,
            const std::atomic<bool>* is_cancelled)
      : input(open_text(open_bytes(files.open(path), is_cancelled), path, options.encoding)) {
    // More is needed only for long rows or a long `skip`.
    constexpr size_t kUsualBytes = size_t{1} << 18;
    constexpr int64_t kLeastRows = 20;
    const auto count_lines = [](std::string_view text) {
      return std::max(std::count(text.begin(), text.end(), '\n'),
                      std::count(text.begin(), text.end(), '\r'));
    };
    std::string_view start = input.peek(kUsualBytes);
    while (!input.has_ended() && start.size() < kMaxCsvRecordBytes &&
           count_lines(start) - kLeastRows < options.skip.value_or(0)) {
      start = input.peek(2 * start.size());
    }
    dialect = find_dialect(start, input.has_ended(), path, options);
    input.consume(dialect.leading_bytes);
  }

  static std::unique_ptr<ByteStream> open_bytes(std::unique_ptr<ReadableFile> file,
                                                const std::atomic<bool>* is_cancelled) {
    const bool is_compressed = starts_like_gzip(first_bytes(*file, 2));
    std::unique_ptr<ByteStream> bytes = stream_of(std::move(file), is_cancelled);
    return is_compressed ? inflated(std::move(bytes)) : std::move(bytes);
  }

  StreamBuffer input;
  CsvDialect dialect;
};

class CsvReader final : public RowReader {
 public:
  CsvReader(OpenedCsv opened, std::string path, std::vector<Field> fields)
      : input_(std::move(opened.input)),
        dialect_(std::move(opened.dialect)),
        path_(std::move(path)),
        fields_(std::move(fields)),
        next_line_(dialect_.leading_lines + 1) {
    const Strings& names = dialect_.names;
    dialect_.sample.clear();
    row_cells_ = names.size();
    has_numeric_missing_ = std::any_of(
        dialect_.missing.begin(), dialect_.missing.end(), [this](const std::string& word) {
          double unused = 0;
          return parse_plain_number(word, dialect_.decimal_mark, unused);
        });
    if (!dialect_.latin1_name.empty()) note_latin1("The header", dialect_.latin1_name);
    if (names.empty() && input_.peek(1).empty()) return;
    std::multimap<std::string_view, size_t> positions;
    for (const std::string& name : names) positions.emplace(name, positions.size());
    for (const Field& field : fields_) {
      const size_t count = positions.count(field.name);
      if (count == 0) fail_to_find(field.name);
      if (count > 1) {
        fail(ErrorCode::kBadData, "`", path_, "` has several columns called `", field.name,
             "`.\nGive other `col_names`, and `skip` the header.");
      }
      cell_of_.push_back(positions.find(field.name)->second);
    }
    const bool reads_numbers = std::any_of(fields_.begin(), fields_.end(), [](const Field& field) {
      return field.type == FieldType::kNumber;
    });
    if (reads_numbers && !dialect_.doubtful_fraction.empty()) {
      notes_["decimal_mark"] = text(
          "In `", path_, "`, quoted cells such as `", excerpt(dialect_.doubtful_fraction),
          "` are read as numbers with a decimal comma.\nGive `decimal_mark = \",\"` to confirm "
          "that, or make their column \"character\" in `col_types`.");
    }
  }

  int64_t read_row(std::vector<ChunkColumn>& columns) override {
    do {
      if (!split_next()) return 0;
    } while (record_.is_blank());
    if (record_.cells.size() != row_cells_) check_length();
    for (size_t i = 0; i < fields_.size(); ++i) {
      const CsvCell& cell = record_.cells[cell_of_[i]];
      double number = 0;
      if (fields_[i].may_hold_codes) check_keeps_value(cell, fields_[i]);
      if (holds_words(fields_[i].type)) {
        add_text(cell, fields_[i], columns[i]);
      } else if (fields_[i].type == FieldType::kNumber && !has_numeric_missing_ &&
                 parse_plain_number(cell.text, dialect_.decimal_mark, number)) {
        columns[i].numbers.push_back(number);
      } else {
        columns[i].numbers.push_back(value_of(cell, fields_[i]));
      }
    }
    return line_;
  }

  ReadingNotes take_notes() override { return std::exchange(notes_, {}); }

 private:
  void note_latin1(const std::string& where, std::string_view word) {
    has_latin1_ = true;
    notes_["encoding"] =
        text(where, " of `", path_, "` is not UTF-8, and is read as Latin-1: `", excerpt(word),
             "`.\nIf those are the wrong letters, give the file's `encoding`. If they are right, "
             "`encoding = \"CP1252\"` confirms them.");
  }

  void check_keeps_value(const CsvCell& cell, const Field& field) const {
    constexpr size_t kDigitsOfADouble = 15;
    std::string_view word = cell.text;
    if (!cell.is_quoted && word.size() <= kDigitsOfADouble && (word.size() < 2 || word[0] != '0')) {
      return;
    }
    word = trimmed(word);
    const bool is_changed = (is_zero_padded(word) && is_whole_number(word)) ||
                            is_rounded_by_double(word) ||
                            (cell.is_quoted && only_resembles_number(word, false));
    if (!is_changed || dialect_.is_missing(cell, false)) return;
    fail(ErrorCode::kBadData, place(), " has `", excerpt(word), "` in the column `", field.name,
         "`, whose first rows were taken for numbers. A number would not keep that value.\nIn "
         "`col_types`, make the column \"character\" if it holds codes or ids, or else "
         "\"numeric\".");
  }

  [[noreturn]] void fail_to_find(const std::string& name) const {
    const Strings nearest = nearest_names(name, dialect_.names, 1);
    fail(ErrorCode::kNotFound, "`", path_, "` has no column `", name, "`.",
         nearest.empty() ? "" : text("\nThe nearest is `", excerpt(nearest[0]), "`."));
  }

  std::string place() const { return text("Line ", line_, " of `", path_, "`"); }

  std::string_view read_more(size_t count) {
    return describing_damage(text("After line ", line_ - 1, ", `", path_, "`"),
                             [&] { return input_.peek(count); });
  }

  bool split_next() {
    line_ = next_line_;
    for (std::string_view text = input_.peek(0);; text = read_more(2 * text.size() + 1)) {
      if (text.empty() && input_.has_ended()) return false;
      const Status status = record_.split(text, dialect_.delimiter, input_.has_ended());
      if (status == Status::kWhole) break;
      if (status != Status::kIncomplete || text.size() > kMaxCsvRecordBytes) {
        fail_to_split(status, line_, path_);
      }
    }
    if (record_.bytes > kMaxCsvCellBytes) check_sizes();
    input_.consume(record_.bytes);
    next_line_ += record_.lines;
    return true;
  }

  void check_sizes() const {
    const auto is_too_long = [](const CsvCell& cell) {
      return cell.text.size() > kMaxCsvCellBytes;
    };
    if (record_.bytes > kMaxCsvRecordBytes ||
        std::any_of(record_.cells.begin(), record_.cells.end(), is_too_long)) {
      fail_to_split(Status::kIncomplete, line_, path_);
    }
  }

  // Spreadsheets leave empty cells after the last column.
  void check_length() const {
    size_t count = record_.cells.size();
    while (count > row_cells_ && record_.cells[count - 1].text.empty()) --count;
    if (count == row_cells_) return;
    fail(ErrorCode::kBadData, place(), " has ", count, count == 1 ? " cell" : " cells",
         ", but the table has ", row_cells_, row_cells_ == 1 ? " column" : " columns",
         ".\nMend the line or, if the file was misread, give its `delimiter` or the lines to "
         "`skip`.");
  }

  void add_text(const CsvCell& cell, const Field& field, ChunkColumn& column) {
    const bool is_text = field.type == FieldType::kText;
    if (dialect_.is_missing(cell, is_text)) return column.codes.push_back(kMissingCode);
    std::string_view word = is_text ? unescaped(cell, scratch_) : trimmed(cell.text);
    if (!is_utf8(word)) {
      word = scratch_ = latin1_to_utf8(word);
      if (!has_latin1_) note_latin1(text("Line ", line_), word);
    }
    if (column.add_word(word) && word.find('\0') != std::string_view::npos) {
      fail(ErrorCode::kBadData, place(), " has a zero byte in the column `", field.name, "`.");
    }
  }

  double value_of(const CsvCell& cell, const Field& field) {
    constexpr std::array<const char*, 3> kKinds = {"a number", "an integer", "TRUE or FALSE"};
    if (dialect_.is_missing(cell, false)) return kMissingNumber;
    if (const auto value = parse_cell(cell.text, field.type, dialect_)) {
      // A number may have a currency's symbol or a no-break space in Latin-1.
      if (!has_latin1_ && !is_utf8(cell.text)) note_latin1(text("Line ", line_), cell.text);
      return *value;
    }
    const bool has_mark = cell.text.find_first_of(".,") != std::string_view::npos;
    fail(ErrorCode::kBadData, place(), " has `", excerpt(cell.text), "` in the column `",
         field.name, "`, which is not ", kKinds.at(static_cast<size_t>(field.type)),
         ".\nMend it, list it in `na`, ", has_mark ? "give the `decimal_mark`, " : "",
         "or give the column another type in `col_types`.");
  }

  StreamBuffer input_;
  CsvDialect dialect_;
  std::string path_;
  std::vector<Field> fields_;
  std::vector<size_t> cell_of_;
  size_t row_cells_ = 0;
  bool has_numeric_missing_ = false;
  bool has_latin1_ = false;
  ReadingNotes notes_;
  CsvRecord record_;
  std::string scratch_;
  int64_t line_ = 0;
  int64_t next_line_;
};

/// Counts the cells of a column that each type could hold.
class TypeTally {
 public:
  void add(const CsvCell& cell, const CsvDialect& dialect, bool is_lookalike) {
    if (dialect.is_missing(cell, false)) return;
    const std::string_view text = trimmed(cell.text);
    ++cells_;
    quoted_ += cell.is_quoted && !dialect.quotes_everything;
    flags_ += parse_logical(text).has_value();
    times_ += starts_like_date(text);
    has_lookalikes_ = has_lookalikes_ || is_lookalike;
    double plain = 0;
    plain_numbers_ += parse_plain_number(text, '.', plain);
    if (!parse_number(text, '.', true) && !parse_number(text, ',', true)) return;
    ++numbers_;
    // No code has a sign before its zeros, but a number of a fixed width may.
    const bool is_whole = is_whole_number(text);
    const bool is_signed = text[0] == '-' || text[0] == '+';
    is_all_whole_ = is_all_whole_ && is_whole && !(is_signed && is_zero_padded(text.substr(1))) &&
                    !(cell.is_quoted && only_resembles_number(text, false));
    has_padding_ = has_padding_ || is_zero_padded(text);
    has_long_id_ = has_long_id_ || (is_whole && std::abs(plain) >= 0x1p53);
    has_fraction_ = has_fraction_ || text.find_first_of(".,eE") != std::string_view::npos;
  }

  FieldType type() const {
    if (holds(numbers_) && (!has_long_id_ || has_fraction_)) {
      if (!has_lookalikes_ && !(has_padding_ && is_all_whole_)) return FieldType::kNumber;
      return plain_numbers_ == cells_ ? FieldType::kCode : FieldType::kText;
    }
    if (holds(flags_)) return FieldType::kLogical;
    return holds(times_) ? FieldType::kTime : FieldType::kText;
  }

  bool may_hold_codes() const { return is_all_whole_ && type() == FieldType::kNumber; }

 private:
  // A few others among them are mistakes, to be reported, unless all are quoted as text is.
  bool holds(int64_t count) const {
    const int64_t others = cells_ - count;
    return others == 0 ||
           (quoted_ < cells_ && others <= count && others <= std::max<int64_t>(1, cells_ / 10));
  }

  int64_t cells_ = 0;
  int64_t quoted_ = 0;
  int64_t numbers_ = 0;
  int64_t plain_numbers_ = 0;
  int64_t flags_ = 0;
  int64_t times_ = 0;
  bool is_all_whole_ = true;
  bool has_lookalikes_ = false;
  bool has_padding_ = false;
  /// Whether there is a whole number so large that a double might round it.
  bool has_long_id_ = false;
  bool has_fraction_ = false;
};

OpenedCsv open_file(FileSystem& files, const std::string& path, const CsvOptions& options,
                    const std::atomic<bool>* is_cancelled) {
  return describing_damage(text("`", path, "`"),
                           [&] { return OpenedCsv(files, path, options, is_cancelled); });
}

}  // namespace

std::vector<Field> find_csv_fields(FileSystem& files, const Strings& paths,
                                   const CsvOptions& options) {
  constexpr size_t kEnoughRows = 1000;
  std::vector<Field> fields;
  std::map<std::string, TypeTally> tallies;
  size_t rows = 0;
  for (auto path = paths.begin(); path != paths.end() && rows < kEnoughRows; ++path) {
    const OpenedCsv opened = open_file(files, *path, options, nullptr);
    const CsvDialect& dialect = opened.dialect;
    const bool is_first = fields.empty();
    for (size_t i = 0; i < dialect.names.size(); ++i) {
      if (dialect.names[i].empty()) continue;
      if (is_first) fields.push_back({dialect.names[i]});
      TypeTally& tally = tallies[dialect.names[i]];
      for (const CsvRecord& row : dialect.sample) {
        if (i < row.cells.size()) tally.add(row.cells[i], dialect, dialect.is_lookalike[i]);
      }
    }
    rows += opened.input.has_ended() ? dialect.sample.size() : kEnoughRows;
  }
  for (Field& field : fields) {
    field.type = tallies[field.name].type();
    field.may_hold_codes = tallies[field.name].may_hold_codes();
  }
  return fields;
}

std::unique_ptr<RowReader> open_csv(FileSystem& files, const std::string& path,
                                    const CsvOptions& options, std::vector<Field> fields,
                                    const std::atomic<bool>* is_cancelled) {
  return std::make_unique<CsvReader>(open_file(files, path, options, is_cancelled), path,
                                     std::move(fields));
}

}  // namespace tenterhook
