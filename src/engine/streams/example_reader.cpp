#include "streams/example_reader.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_map>
#include <utility>

#include "io/bytes.h"
#include "io/gzip.h"
#include "io/records.h"
#include "io/unicode.h"
#include "streams/example.h"

namespace tenterhook {
namespace {

bool fits_double(int64_t integer) {
  constexpr int64_t kLimit = int64_t{1} << 53;
  return integer >= -kLimit && integer <= kLimit;
}

bool is_text(std::string_view bytes) {
  return is_utf8(bytes) && bytes.find('\0') == std::string_view::npos;
}

/// R's strings can't hold just any bytes.
std::string escaped(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string shown;
  for (const char letter : bytes) {
    const auto byte = static_cast<uint8_t>(letter);
    if (byte >= ' ' && byte <= '~' && byte != '\\') {
      shown += letter;
    } else {
      shown += {'\\', 'x', kDigits[byte >> 4], kDigits[byte & 0xf]};
    }
  }
  return shown;
}

/// A file's examples, split into their features. Damage names the file and the record.
class Examples {
 public:
  Examples(FileSystem& files, const std::string& path, const std::atomic<bool>* is_cancelled)
      : path_(path), records_(open_bytes(files.open(path), is_cancelled), kMaxExampleMegabytes) {}

  bool next() {
    return describing([this] {
      const std::optional<std::string_view> record = records_.next();
      expect_intact(record || !records_.is_cut_short(), "the file ends within it");
      if (record) split_example(*record, entries_);
      return record.has_value();
    });
  }

  const std::vector<ExampleEntry>& entries() const { return entries_; }
  int64_t number() const { return records_.number(); }
  std::string place() const { return text("Record ", number(), " of `", path_, "`"); }

  const ExampleFeature& decode(std::string_view encoded) {
    describing([&] { decode_feature(encoded, feature_); });
    return feature_;
  }

 private:
  template <typename Read>
  auto describing(const Read& read) -> decltype(read()) {
    try {
      return read();
    } catch (const Error&) {
      return describing_damage(place(), []() -> decltype(read()) { throw; });
    }
  }

  // A plain record's length can start as a gzip file does, so its checksum decides.
  std::unique_ptr<ByteStream> open_bytes(std::unique_ptr<ReadableFile> file,
                                         const std::atomic<bool>* is_cancelled) const {
    const std::string start = first_bytes(*file, RecordReader::kHeaderBytes);
    std::unique_ptr<ByteStream> bytes = stream_of(std::move(file), is_cancelled);
    if (start.empty() || starts_like_record(start)) return bytes;
    // The first two bytes of zlib's data are a multiple of 31.
    const bool is_zlib = start[0] == 'x' && ('x' * 256 + static_cast<uint8_t>(start[1])) % 31 == 0;
    if (starts_like_gzip(start) || is_zlib) return inflated(std::move(bytes));
    fail(ErrorCode::kDataLoss, "`", path_, "` is not a TFRecord file, or its record 1 is damaged.");
  }

  std::string path_;
  RecordReader records_;
  std::vector<ExampleEntry> entries_;
  ExampleFeature feature_;
};

class ExampleReader final : public RowReader {
 public:
  ExampleReader(FileSystem& files, const std::string& path, std::vector<Field> fields,
                const std::atomic<bool>* is_cancelled)
      : examples_(files, path, is_cancelled), fields_(std::move(fields)) {
    for (const Field& field : fields_) position_of_.emplace(field.name, position_of_.size());
  }

  int64_t read_row(std::vector<ChunkColumn>& columns) override {
    if (!examples_.next()) return 0;
    encoded_.assign(fields_.size(), {});
    for (const ExampleEntry& entry : examples_.entries()) {
      const auto wanted = position_of_.find(entry.name);
      if (wanted != position_of_.end()) encoded_[wanted->second] = entry.encoded;
    }
    for (size_t i = 0; i < fields_.size(); ++i) {
      add(examples_.decode(encoded_[i]), fields_[i], columns[i]);
    }
    return examples_.number();
  }

 private:
  template <typename... Parts>
  [[noreturn]] void refuse(const Field& field, const Parts&... parts) const {
    fail(ErrorCode::kBadData, examples_.place(), " has, in `", field.name, "`, ", parts...);
  }

  void add(const ExampleFeature& feature, const Field& field, ChunkColumn& column) const {
    const auto count = static_cast<int64_t>(feature.size());
    if (!field.width) {
      column.counts.push_back(static_cast<int32_t>(count));
    } else if (count == 0) {
      return add_default(field, column);
    } else if (count != *field.width) {
      refuse(field, count, count == 1 ? " value" : " values", " where ", *field.width,
             " should be.\nIn `spec`, give the feature another `shape`, or none.");
    }
    field.type == FieldType::kText ? add_words(feature, field, column)
                                   : add_numbers(feature, field, column);
  }

  static void add_default(const Field& field, ChunkColumn& column) {
    for (int64_t i = 0; i < *field.width; ++i) {
      if (field.type != FieldType::kText) {
        const bool has_default = !field.default_numbers.empty();
        column.numbers.push_back(has_default ? field.default_numbers.at(i) : kMissingNumber);
      } else if (field.default_words.empty()) {
        column.codes.push_back(kMissingCode);
      } else {
        column.add_word(field.default_words.at(i));
      }
    }
  }

  void add_words(const ExampleFeature& feature, const Field& field, ChunkColumn& column) const {
    if (!feature.floats.empty()) refuse(field, "floats where `spec` has strings.");
    for (const int64_t integer : feature.integers) column.add_word(std::to_string(integer));
    for (const std::string_view word : feature.words) {
      is_text(word) ? column.add_word(word) : column.add_word(escaped(word));
    }
  }

  void add_numbers(const ExampleFeature& feature, const Field& field, ChunkColumn& column) const {
    if (!feature.words.empty()) refuse(field, "strings where `spec` has numbers.");
    const size_t first = column.numbers.size();
    column.numbers.insert(column.numbers.end(), feature.floats.begin(), feature.floats.end());
    for (const int64_t integer : feature.integers) {
      if (!fits_double(integer)) {
        refuse(field, "the integer ", integer,
               ", which R's numbers would round.\nIn `spec`, give it the dtype `tf$string`.");
      }
      column.numbers.push_back(static_cast<double>(integer));
    }
    for (size_t i = first; field.type == FieldType::kInteger && i < column.numbers.size(); ++i) {
      const double number = column.numbers[i];
      if (number > std::floor(number) || std::abs(number) >= 0x1p31) {
        refuse(field, "the number ", number, ", which is no 32-bit integer.");
      }
    }
  }

  Examples examples_;
  std::vector<Field> fields_;
  std::unordered_map<std::string_view, size_t> position_of_;
  std::vector<std::string_view> encoded_;
};

struct FeatureTally {
  void add(const ExampleFeature& feature) {
    const auto count = static_cast<int64_t>(feature.size());
    if (count > 0) {
      is_ragged = is_ragged || (width && *width != count);
      width = count;
    }
    // No numbers are missing numbers, but no words are just none.
    is_ragged = is_ragged || (count == 0 && feature.kind == ExampleKind::kBytes);
    has_words = has_words || feature.kind == ExampleKind::kBytes ||
                !std::all_of(feature.integers.begin(), feature.integers.end(), fits_double);
  }

  std::optional<int64_t> width;
  bool is_ragged = false;
  bool has_words = false;
};

}  // namespace

std::vector<Field> find_example_fields(FileSystem& files, const Strings& paths) {
  constexpr int64_t kEnoughRecords = 1000;
  constexpr size_t kEnoughBytes = size_t{16} << 20;
  std::map<std::string, FeatureTally> tallies;
  int64_t records = 0;
  size_t bytes = 0;
  const auto wants_more = [&] { return records < kEnoughRecords && bytes < kEnoughBytes; };
  for (auto path = paths.begin(); path != paths.end() && wants_more(); ++path) {
    for (Examples examples(files, *path, nullptr); wants_more() && examples.next(); ++records) {
      for (const ExampleEntry& entry : examples.entries()) {
        tallies[std::string(entry.name)].add(examples.decode(entry.encoded));
        bytes += entry.name.size() + entry.encoded.size();
      }
    }
  }
  std::vector<Field> fields;
  for (const auto& [name, tally] : tallies) {
    if (name.empty() || !is_text(name)) continue;
    fields.push_back({name, tally.has_words ? FieldType::kText : FieldType::kNumber,
                      tally.is_ragged ? std::nullopt : tally.width});
  }
  return fields;
}

std::unique_ptr<RowReader> open_examples(FileSystem& files, const std::string& path,
                                         std::vector<Field> fields,
                                         const std::atomic<bool>* is_cancelled) {
  return std::make_unique<ExampleReader>(files, path, std::move(fields), is_cancelled);
}

}  // namespace tenterhook
