#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace tenterhook {

/// Formats a number as R prints it: seven significant digits, `NaN`, `Inf`.
std::string format_number(double value);

/// Joins strings, numbers and anything with a `to_string()` overload into one message.
template <typename... Parts>
std::string text(const Parts&... parts) {
  std::string result;
  [[maybe_unused]] const auto append = [&result](const auto& part) {
    using Part = std::decay_t<decltype(part)>;
    if constexpr (std::is_convertible_v<Part, std::string_view>) {
      result += part;
    } else if constexpr (std::is_integral_v<Part>) {
      result += std::to_string(part);
    } else if constexpr (std::is_floating_point_v<Part>) {
      result += format_number(part);
    } else {
      result += to_string(part);
    }
  };
  (append(parts), ...);
  return result;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator);

/// The `count` candidates with the smallest edit distance from `name`, nearest first.
std::vector<std::string> nearest_names(std::string_view name, std::vector<std::string> candidates,
                                       size_t count);

}  // namespace tenterhook
