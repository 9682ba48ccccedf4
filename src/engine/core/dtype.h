#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>

namespace tenterhook {

/// The numbers are stored in tensor archives and must not change.
enum class DType : uint8_t {
  kFloat32 = 0,
  kFloat64 = 1,
  kInt32 = 2,
  kInt64 = 3,
  kBool = 4,    ///< One byte, 0 or 1.
  kString = 5,  ///< int32 codes into a dictionary.
};

/// How a missing int32 is written. A missing float is NaN.
constexpr int32_t kMissingInteger = std::numeric_limits<int32_t>::min();

constexpr bool is_float(DType dtype) {
  return dtype == DType::kFloat32 || dtype == DType::kFloat64;
}
constexpr bool is_integer(DType dtype) { return dtype == DType::kInt32 || dtype == DType::kInt64; }
constexpr bool is_numeric(DType dtype) { return is_float(dtype) || is_integer(dtype); }

std::string to_string(DType dtype);
DType parse_dtype(std::string_view name);

/// Calls `visitor` with a zero of the C++ type that stores `dtype`.
template <typename Visitor>
decltype(auto) visit_dtype(DType dtype, Visitor&& visitor) {
  switch (dtype) {
    case DType::kFloat32:
      return visitor(float{});
    case DType::kFloat64:
      return visitor(double{});
    case DType::kInt64:
      return visitor(int64_t{});
    case DType::kBool:
      return visitor(uint8_t{});
    default:
      return visitor(int32_t{});
  }
}

inline int64_t size_of(DType dtype) {
  return visit_dtype(dtype, [](auto zero) { return static_cast<int64_t>(sizeof(zero)); });
}

}  // namespace tenterhook
