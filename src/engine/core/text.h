#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace tenterhook {

using Strings = std::vector<std::string>;

// Both formats have a decimal point in every locale, so that they can go into files.

/// Formats a number as R prints it: seven significant digits, `NaN`, `Inf`.
std::string format_number(double value);

/// Formats a number with no exponent and with the given number of `decimals`.
std::string format_fixed(double value, int decimals);

/// A view of one part of a message: a string, a number, or anything with a `to_string()` overload.
/// Messages are joined out of line from these views, so a call site compiles to little code.
class TextPart {
 public:
  template <typename Part>
  TextPart(const Part& part) : part_(&part), append_(&append<Part>) {}
  TextPart(const char* part) : part_(part), append_(&append_c_string) {}

  void append_to(std::string& message) const { append_(message, part_); }

 private:
  template <typename Part>
  static void append(std::string& message, const void* address) {
    const Part& part = *static_cast<const Part*>(address);
    if constexpr (std::is_convertible_v<Part, std::string_view>) {
      message += part;
    } else if constexpr (std::is_integral_v<Part>) {
      message += std::to_string(part);
    } else if constexpr (std::is_floating_point_v<Part>) {
      message += format_number(part);
    } else {
      message += to_string(part);
    }
  }
  static void append_c_string(std::string& message, const void* address);

  const void* part_;
  void (*append_)(std::string& message, const void* address);
};

std::string join_parts(std::initializer_list<TextPart> parts);

/// Joins anything that makes a TextPart into one message.
template <typename... Parts>
std::string text(const Parts&... parts) {
  return join_parts({parts...});
}

std::string join(const std::vector<std::string>& parts, std::string_view separator);

/// The `count` candidates with the smallest edit distance from `name`, nearest first.
std::vector<std::string> nearest_names(std::string_view name, std::vector<std::string> candidates,
                                       size_t count);

}  // namespace tenterhook
