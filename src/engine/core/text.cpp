#include "core/text.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <numeric>
#include <utility>

namespace tenterhook {
namespace {

size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= to.size(); ++j) {
      const size_t replaced = diagonal + (letter == to[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

std::string printed_number(double value, int precision, bool is_fixed) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value > 0 ? "Inf" : "-Inf";
  constexpr size_t kMostWholeDigits = 309;
  std::string printed(16 + precision + (is_fixed ? kMostWholeDigits : 0), '\0');
  printed.resize(
      std::snprintf(printed.data(), printed.size(), is_fixed ? "%.*f" : "%.*g", precision, value));
  // The C library writes the locale's decimal mark, which may have several bytes. std::to_chars()
  // would not, but some of the compilers that R uses lack it for doubles.
  const size_t mark = printed.find_first_not_of("0123456789+-e");
  if (mark == std::string::npos) return printed;
  return printed.replace(mark, printed.find_first_of("0123456789", mark) - mark, ".");
}

}  // namespace

std::string format_number(double value) { return printed_number(value, 7, false); }

std::string format_fixed(double value, int decimals) {
  return printed_number(value, decimals, true);
}

void TextPart::append_c_string(std::string& message, const void* address) {
  message += static_cast<const char*>(address);
}

std::string join_parts(std::initializer_list<TextPart> parts) {
  std::string message;
  for (const TextPart& part : parts) part.append_to(message);
  return message;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string result;
  for (size_t i = 0; i < parts.size(); ++i) {
    if (i > 0) result += separator;
    result += parts[i];
  }
  return result;
}

std::vector<std::string> nearest_names(std::string_view name, std::vector<std::string> candidates,
                                       size_t count) {
  constexpr size_t kComparedLetters = 200;
  std::vector<std::pair<size_t, std::string>> ranked;
  ranked.reserve(candidates.size());
  for (std::string& candidate : candidates) {
    const size_t distance = edit_distance(name.substr(0, kComparedLetters), candidate);
    ranked.emplace_back(distance, std::move(candidate));
  }
  std::sort(ranked.begin(), ranked.end());
  std::vector<std::string> nearest;
  for (size_t i = 0; i < std::min(count, ranked.size()); ++i) nearest.push_back(ranked[i].second);
  return nearest;
}

}  // namespace tenterhook
