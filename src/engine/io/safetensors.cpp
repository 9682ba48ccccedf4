#include <algorithm>
#include <array>
#include <charconv>
#include <map>

#include "io/array_files.h"
#include "io/bytes.h"
#include "io/npy.h"
#include "io/unicode.h"

namespace tenterhook {
namespace {

constexpr uint64_t kLongestSafetensorsHeader = 100'000'000;
constexpr const char* kBadHeader = "its header is not the JSON of safetensors";

/// Reads the little of JSON that a header has: objects, strings and lists of whole numbers.
class HeaderParser {
 public:
  explicit HeaderParser(std::string_view json) : rest_(json) {}

  bool accept(std::string_view token) {
    skip_space();
    if (rest_.substr(0, token.size()) != token) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect_end() {
    skip_space();
    expect_intact(rest_.empty(), kBadHeader);
  }

  /// Calls `read_value(key)` for each member.
  void object(const std::function<void(const std::string&)>& read_value) {
    expect_intact(accept("{"), kBadHeader);
    if (accept("}")) return;
    do {
      const std::string key = string();
      expect_intact(accept(":"), kBadHeader);
      read_value(key);
    } while (accept(","));
    expect_intact(accept("}"), kBadHeader);
  }

  Integers integers() {
    Integers numbers;
    expect_intact(accept("["), kBadHeader);
    if (accept("]")) return numbers;
    do {
      skip_space();
      int64_t number = -1;
      rest_.remove_prefix(std::from_chars(rest_.data(), rest_.data() + rest_.size(), number).ptr -
                          rest_.data());
      expect_intact(number >= 0, kBadHeader);
      numbers.push_back(number);
    } while (accept(","));
    expect_intact(accept("]"), kBadHeader);
    return numbers;
  }

  std::string string() {
    constexpr std::string_view kEscapes = "\"\\/bfnrt";
    expect_intact(accept("\""), kBadHeader);
    std::string result;
    for (char letter = take(1)[0]; letter != '"'; letter = take(1)[0]) {
      if (letter != '\\') {
        result += letter;
      } else if (const size_t escape = kEscapes.find(letter = take(1)[0]);
                 escape != std::string_view::npos) {
        result += "\"\\/\b\f\n\r\t"[escape];
      } else {
        expect_intact(letter == 'u', kBadHeader);
        append_escaped_letter(result);
      }
    }
    expect_intact(is_utf8(result) && result.find('\0') == std::string::npos,
                  "its header is not UTF-8 text");
    return result;
  }

 private:
  void skip_space() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  std::string_view take(size_t count) {
    expect_intact(count <= rest_.size(), kBadHeader);
    return std::exchange(rest_, rest_.substr(count)).substr(0, count);
  }

  uint32_t code_unit() {
    const std::string_view digits = take(4);
    uint32_t unit = 0;
    expect_intact(
        std::from_chars(digits.data(), digits.data() + 4, unit, 16).ptr == digits.data() + 4,
        kBadHeader);
    return unit;
  }

  void append_escaped_letter(std::string& to) {
    uint32_t point = code_unit();
    if (point >> 10 == 0xd800 >> 10) {
      const uint32_t low = take(2) == "\\u" ? code_unit() : 0;
      expect_intact(low >> 10 == 0xdc00 >> 10, kBadHeader);
      point = 0x10000 + ((point & 0x3ff) << 10) + (low & 0x3ff);
    }
    const int more = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
    to += static_cast<char>((more == 0 ? 0 : 0xff80 >> more) | point >> (6 * more));
    for (int i = more - 1; i >= 0; --i) to += static_cast<char>(0x80 | (point >> (6 * i) & 0x3f));
  }

  std::string_view rest_;
};

struct StoredArray {
  std::string name;
  std::string code;
  Shape shape;
  int64_t offset;
  int64_t bytes;
};

/// The name that io/npy.h has for a dtype: "F32" is "f4".
std::string element_code(const std::string& dtype) {
  if (dtype == "BOOL" || dtype == "BF16") return dtype == "BOOL" ? "b1" : "bfloat16";
  for (const int size : {1, 2, 4, 8}) {
    for (const std::string_view kind : {"Ff", "Ii", "Uu"}) {
      if (dtype == text(kind.substr(0, 1), 8 * size)) return text(kind.substr(1), size);
    }
  }
  return "";
}

StoredArray parse_array(HeaderParser& parser, const std::string& name, const std::string& path) {
  std::string dtype;
  std::map<std::string, Integers> lists;
  parser.object([&](const std::string& key) {
    if (key == "dtype") {
      dtype = parser.string();
    } else {
      lists[key] = parser.integers();
    }
  });
  const Integers offsets = lists["data_offsets"];
  expect_intact(!dtype.empty() && lists.count("shape") > 0 && offsets.size() == 2, kBadHeader);
  StoredArray array{name, element_code(dtype), {}, offsets[0], offsets[1] - offsets[0]};
  const int64_t size = npy_element_size(array.code);
  if (size == 0)
    fail(ErrorCode::kUnavailable, "In `", path, "`, `", name, "` has the dtype ", dtype,
         ", which can't be read.");
  for (const int64_t dim : lists["shape"]) push_stored_dim(array.shape, dim);
  expect_intact(array.bytes == array.shape.elements() * size,
                "an array's shape does not fit its bytes");
  return array;
}

ArrayFile read_safetensors_file(ReadableFile& file, const std::string& path) {
  std::array<char, 9> start{};
  file.read(0, std::min<int64_t>(file.size(), start.size()), start.data());
  if (start.back() != '{') {
    const bool is_pickle = std::string_view(start.data(), 2) == "PK" || start[0] == '\x80';
    fail(ErrorCode::kDataLoss, "`", path, "` is not a safetensors file.",
         is_pickle ? "\nIt looks like a .npz file, or one from torch.save(). In PyTorch, use "
                     "safetensors.torch.save_file()."
                   : "");
  }
  const auto length = ByteReader({start.data(), start.size()}).fixed<uint64_t>();
  expect_intact(length <= kLongestSafetensorsHeader,
                "its header is longer than the format's limit of 100 MB");
  const auto first_element = static_cast<int64_t>(sizeof(length) + length);
  expect_intact(first_element <= file.size(), "it ends too soon");
  std::string header(length, '\0');
  file.read(sizeof(length), static_cast<int64_t>(length), header.data());

  ArrayFile content;
  std::vector<StoredArray> arrays;
  HeaderParser parser(header);
  parser.object([&](const std::string& name) {
    if (name != "__metadata__") return arrays.push_back(parse_array(parser, name, path));
    if (parser.accept("null")) return;
    parser.object(
        [&](const std::string& key) { content.metadata.emplace_back(key, parser.string()); });
  });
  parser.expect_end();

  Strings names;
  std::multimap<int64_t, int64_t> extents;
  double elements = 0;
  for (const StoredArray& array : arrays) {
    names.push_back(array.name);
    if (array.bytes > 0) extents.emplace(array.offset, array.bytes);
    elements += static_cast<double>(array.shape.elements());
  }
  int64_t covered = 0;
  for (const auto& [offset, bytes] : extents) {
    expect_intact(offset == covered, "its arrays overlap or leave a gap");
    covered += bytes;
    expect_intact(covered <= file.size() - first_element, "it ends too soon");
  }
  expect_intact(covered == file.size() - first_element, "it has bytes after its last array");
  check_array_file(path, std::move(names), 2 * sizeof(double) * elements);
  for (const StoredArray& array : arrays) {
    const int64_t offset = first_element + (array.bytes > 0 ? array.offset : 0);
    content.arrays.emplace_back(array.name,
                                read_npy_elements(file, offset, array.code, array.shape));
  }
  return content;
}

std::string header_string(const std::string& string) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string quoted = "\"";
  for (const char letter : string) {
    const auto byte = static_cast<uint8_t>(letter);
    if (byte >= ' ' && letter != '"' && letter != '\\') {
      quoted += letter;
    } else {
      quoted += text("\\u00", kDigits.substr(byte >> 4, 1), kDigits.substr(byte & 15, 1));
    }
  }
  return quoted + '"';
}

}  // namespace

ArrayFile read_safetensors(FileSystem& files, const std::string& path) {
  return describing_damage(text("`", path, "`"),
                           [&] { return read_safetensors_file(*files.open(path), path); });
}

void write_safetensors(FileSystem& files, const std::string& path, const ArrayFile& content) {
  constexpr std::array<const char*, 5> kDtypes = {"F32", "F64", "I32", "I64", "BOOL"};
  Strings members(content.arrays.size());
  std::vector<std::string_view> pieces;
  int64_t offset = 0;
  // Wider elements come first, so that each array is aligned for readers that map the file.
  for (const int64_t size : {8, 4, 1}) {
    for (size_t i = 0; i < members.size(); ++i) {
      const auto& [name, tensor] = content.arrays[i];
      if (size_of(tensor.dtype()) != size) continue;
      Strings dims;
      for (const int64_t dim : tensor.shape()) dims.push_back(text(dim));
      members[i] =
          text(header_string(name), R"(:{"dtype":")",
               kDtypes.at(static_cast<size_t>(tensor.dtype())), R"(","shape":[)", join(dims, ","),
               R"(],"data_offsets":[)", offset, ",", offset + tensor.bytes(), "]}");
      pieces.push_back(bytes_of(tensor));
      offset += tensor.bytes();
    }
  }
  Strings notes;
  for (const auto& [key, value] : content.metadata)
    notes.push_back(text(header_string(key), ":", header_string(value)));
  if (!notes.empty()) members.push_back(text(R"("__metadata__":{)", join(notes, ","), "}"));
  std::string header = text("{", join(members, ","), "}");
  header.append((8 - header.size() % 8) % 8, ' ');
  require(header.size() <= kLongestSafetensorsHeader,
          "The names and metadata of safetensors can take 100 MB at most.");
  std::string length;
  append_fixed<uint64_t>(length, header.size());
  publish_file(files, path, [&](WritableFile& file) {
    file.append(length + header);
    for (const std::string_view piece : pieces) file.append(piece);
  });
}

}  // namespace tenterhook
