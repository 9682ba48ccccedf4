#include "core/dtype.h"

#include <array>

#include "core/error.h"

namespace tenterhook {
namespace {

constexpr std::array<std::string_view, 6> kNames = {"float32", "float64", "int32",
                                                    "int64",   "bool",    "string"};

}  // namespace

std::string to_string(DType dtype) { return std::string(kNames.at(static_cast<size_t>(dtype))); }

DType parse_dtype(std::string_view name) {
  for (size_t i = 0; i < kNames.size(); ++i) {
    if (kNames[i] == name) return static_cast<DType>(i);
  }
  fail(ErrorCode::kInvalidArgument, "`", name, "` is not a dtype.");
}

}  // namespace tenterhook
