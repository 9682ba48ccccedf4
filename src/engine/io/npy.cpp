#include "io/npy.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <map>

#include "io/bytes.h"

namespace tenterhook {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr int64_t kMaxHeaderBytes = 65'536;

template <typename T>
double load(const char* bytes) {
  return static_cast<double>(ByteReader({bytes, sizeof(T)}).fixed<T>());
}

double load_half(const char* bytes) {
  const auto bits = static_cast<int>(load<uint16_t>(bytes));
  const int exponent = bits >> 10 & 31;
  const int fraction = bits & 1023;
  double size =
      exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
  if (exponent == 31) size = fraction == 0 ? INFINITY : NAN;
  return bits >> 15 != 0 ? -size : size;
}

double load_flag(const char* bytes) { return *bytes != 0 ? 1 : 0; }

// A bfloat16 is the upper half of a float32.
double load_bfloat(const char* bytes) {
  const std::array<char, 4> wide{0, 0, bytes[0], bytes[1]};
  return load<float>(wide.data());
}

struct Encoding {
  double (*load)(const char* bytes);
  int64_t size;
  DType read_as;
};

const std::map<std::string, Encoding, std::less<>>& encodings() {
  static const std::map<std::string, Encoding, std::less<>> all = {
      {"bfloat16", {load_bfloat, 2, DType::kFloat64}}, {"b1", {load_flag, 1, DType::kBool}},
      {"i1", {load<int8_t>, 1, DType::kInt32}},        {"u1", {load<uint8_t>, 1, DType::kInt32}},
      {"i2", {load<int16_t>, 2, DType::kInt32}},       {"u2", {load<uint16_t>, 2, DType::kInt32}},
      {"i4", {load<int32_t>, 4, DType::kInt32}},       {"u4", {load<uint32_t>, 4, DType::kFloat64}},
      {"i8", {load<int64_t>, 8, DType::kFloat64}},     {"u8", {load<uint64_t>, 8, DType::kFloat64}},
      {"f2", {load_half, 2, DType::kFloat64}},         {"f4", {load<float>, 4, DType::kFloat64}},
      {"f8", {load<double>, 8, DType::kFloat64}}};
  return all;
}

/// What follows `'key':` in the header, without leading spaces.
std::string_view value_of(std::string_view header, std::string_view key) {
  const size_t colon = header.find(':', header.find(key));
  const size_t start =
      colon == std::string_view::npos ? colon : header.find_first_not_of(' ', colon + 1);
  expect_intact(start != std::string_view::npos, "its header is incomplete");
  return header.substr(start);
}

Shape parse_shape(std::string_view tuple) {
  expect_intact(tuple[0] == '(' && tuple.find(')') != std::string_view::npos,
                "its shape is unreadable");
  Shape shape;
  const char* end = tuple.data() + tuple.find(')');
  // Python 2 wrote long integers with an L.
  const auto is_filler = [](char letter) {
    return letter == ' ' || letter == ',' || letter == 'L';
  };
  for (const char* next = tuple.data() + 1;
       (next = std::find_if_not(next, end, is_filler)) != end;) {
    int64_t dim = -1;
    next = std::from_chars(next, end, dim).ptr;
    push_stored_dim(shape, dim);
  }
  return shape;
}

/// The row-major position of the element that column-major order puts at `position`.
int64_t from_column_major(const Shape& shape, int64_t position) {
  int64_t result = 0;
  for (const int64_t dim : shape) {
    result = result * dim + position % dim;
    position /= dim;
  }
  return result;
}

}  // namespace

int64_t npy_element_size(std::string_view code) {
  const auto found = encodings().find(code);
  return found == encodings().end() ? 0 : found->second.size;
}

Tensor read_npy(ReadableFile& file, const std::string& path) {
  std::string start(std::min(file.size(), kMaxHeaderBytes), '\0');
  file.read(0, static_cast<int64_t>(start.size()), start.data());
  if (start.compare(0, kMagic.size(), kMagic) != 0) {
    fail(ErrorCode::kDataLoss, "`", path, "` is not a .npy file.",
         start.compare(0, 2, "PK") == 0 ? "\nIt looks like a .npz archive, which read_npz() reads."
                                        : "");
  }
  ByteReader reader(std::string_view(start).substr(kMagic.size()));
  const char major = reader.take(2)[0];
  expect_intact(major >= 1 && major <= 3, "its format version is unknown");
  const std::string_view header =
      reader.take(major == 1 ? reader.fixed<uint16_t>() : reader.fixed<uint32_t>());

  const std::string_view quoted = value_of(header, "descr");
  const std::string_view descr = quoted.substr(1, quoted.find(quoted[0], 1) - 1);
  const std::string_view code = descr.substr(std::min<size_t>(1, descr.size()));
  if (npy_element_size(code) == 0) {
    fail(ErrorCode::kUnavailable, "`", path, "` does not hold plain numbers or logical values.");
  }

  const bool is_column_major = value_of(header, "fortran_order")[0] == 'T';
  const Shape shape = parse_shape(value_of(header, "shape"));

  const auto offset = static_cast<int64_t>(start.size() - reader.rest().size());
  return read_npy_elements(file, offset, code, shape, descr[0] == '>', is_column_major);
}

Tensor read_npy_elements(ReadableFile& file, int64_t offset, std::string_view code,
                         const Shape& shape, bool is_big_endian, bool is_column_major) {
  const Encoding& encoding = encodings().find(code)->second;
  expect_intact(shape.elements() * encoding.size <= file.size() - offset, "it ends too soon");
  const Tensor stored({DType::kBool, {shape.elements(), encoding.size}});
  file.read(offset, stored.bytes(), stored.raw());
  Tensor tensor({encoding.read_as, shape});
  visit_dtype(tensor.dtype(), [&](auto zero) {
    using T = decltype(zero);
    for (int64_t i = 0; i < tensor.elements(); ++i) {
      char* element = stored.data<char>() + i * encoding.size;
      if (is_big_endian) std::reverse(element, element + encoding.size);
      tensor.data<T>()[is_column_major ? from_column_major(shape, i) : i] =
          static_cast<T>(encoding.load(element));
    }
  });
  return tensor;
}

std::string npy_header(const Tensor& tensor) {
  constexpr std::array<const char*, 5> kDescriptions = {"<f4", "<f8", "<i4", "<i8", "|b1"};
  constexpr size_t kAlignment = 64;
  require(tensor.dtype() != DType::kString, "A .npy file can't be written from strings.");
  std::string dims;
  for (const int64_t dim : tensor.shape()) dims += text(dim, ",");
  std::string header = text("{'descr': '", kDescriptions.at(static_cast<size_t>(tensor.dtype())),
                            "', 'fortran_order': False, 'shape': (", dims, "), }");
  std::string start = std::string(kMagic) + '\1' + '\0';
  while ((start.size() + sizeof(uint16_t) + header.size() + 1) % kAlignment != 0) header += ' ';
  append_fixed(start, static_cast<uint16_t>(header.size() + 1));
  return start + header + '\n';
}

void write_npy(FileSystem& files, const std::string& path, const Tensor& tensor) {
  const std::string header = npy_header(tensor);
  publish_file(files, path, [&](WritableFile& file) {
    file.append(header);
    file.append(bytes_of(tensor));
  });
}

Tensor read_npy(FileSystem& files, const std::string& path) {
  return describing_damage(text("`", path, "`"), [&] { return read_npy(*files.open(path), path); });
}

}  // namespace tenterhook
