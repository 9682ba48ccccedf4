#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "core/error.h"
#include "core/tensor.h"

// Little-endian numbers and varints in runs of bytes.

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "Files are written in memory order.");

namespace tenterhook {

/// Throws a data-loss error whose message is the clause `problem`, for describing_damage() to
/// place.
inline void expect_intact(bool condition, const char* problem) {
  if (!condition) fail(ErrorCode::kDataLoss, problem);
}

/// Runs `read`, and turns the clause of any data-loss error into "<subject> is damaged: <clause>."
template <typename Read>
auto describing_damage(const std::string& subject, const Read& read) {
  try {
    return read();
  } catch (const Error& error) {
    const std::string_view clause = error.what();
    if (error.code() != ErrorCode::kDataLoss || clause.back() == '.') throw;
    fail(ErrorCode::kDataLoss, subject, " is damaged: ", clause, ".");
  }
}

/// Reads from the front of bytes that it does not own, and never past their end.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  bool at_end() const { return rest_.empty(); }
  std::string_view rest() const { return rest_; }

  std::string_view take(uint64_t count) {
    expect_intact(count <= rest_.size(), "it ends too soon");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  template <typename Number>
  Number fixed() {
    Number value{};
    std::memcpy(&value, take(sizeof(value)).data(), sizeof(value));
    return value;
  }

  uint64_t varint() {
    uint64_t value = 0;
    for (int shift = 0;; shift += 7) {
      expect_intact(shift < 64, "a number is too long");
      const auto byte = fixed<uint8_t>();
      value |= uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return value;
    }
  }

 private:
  std::string_view rest_;
};

template <typename Number>
void append_fixed(std::string& bytes, Number value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof(value));
}

inline void append_varint(std::string& bytes, uint64_t value) {
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  bytes += static_cast<char>(value);
}

/// The elements of a host tensor.
inline std::string_view bytes_of(const Tensor& tensor) {
  return {tensor.data<char>(), static_cast<size_t>(tensor.bytes())};
}

/// Adds a dimension that was read from a file, unless no real tensor could have it.
inline void push_stored_dim(Shape& shape, int64_t dim) {
  auto extent = static_cast<double>(dim);
  for (const int64_t earlier : shape) extent *= earlier > 0 ? static_cast<double>(earlier) : 1;
  expect_intact(dim >= 0 && extent < 0x1p40 && shape.rank() < Shape::kMaxRank,
                "a shape is impossible or has more than 8 dimensions");
  shape.push_back(dim);
}

}  // namespace tenterhook
