#include "streams/text_values.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <initializer_list>
#include <limits>
#include <string>

#include "core/text.h"

namespace tenterhook {
namespace {

using Choices = std::initializer_list<std::string_view>;

bool is_digit(char letter) { return static_cast<uint8_t>(letter - '0') < 10; }

bool take_prefix(std::string_view& text, Choices choices) {
  for (const std::string_view choice : choices) {
    if (text.substr(0, choice.size()) != choice) continue;
    text.remove_prefix(choice.size());
    return true;
  }
  return false;
}

bool take_suffix(std::string_view& text, Choices choices) {
  for (const std::string_view choice : choices) {
    if (text.size() < choice.size() || text.substr(text.size() - choice.size()) != choice) continue;
    text.remove_suffix(choice.size());
    return true;
  }
  return false;
}

bool equals_in_any_case(std::string_view text, std::string_view lower) {
  return std::equal(text.begin(), text.end(), lower.begin(), lower.end(),
                    [](char given, char wanted) { return (given | 0x20) == wanted; });
}

/// Appends digits to `value`, which may overflow, and gives the place after them.
const char* take_digits(const char* at, const char* end, uint64_t& value) {
  constexpr uint64_t kZeros = 0x3030303030303030;
  for (; end - at >= 8; at += 8) {
    uint64_t eight = 0;
    std::memcpy(&eight, at, sizeof(eight));
    eight ^= kZeros;
    if ((((eight + 0x7676767676767676) | eight) & 0x8080808080808080) != 0) break;
    eight = (eight * 10 + (eight >> 8)) & 0x00ff00ff00ff00ff;
    eight = (eight * 100 + (eight >> 16)) & 0x0000ffff0000ffff;
    value = value * 100'000'000 + ((eight * 10'000 + (eight >> 32)) & 0xffffffff);
  }
  for (; at < end && is_digit(*at); ++at) value = value * 10 + (*at - '0');
  return at;
}

bool take_exponent(const char* at, const char* end, int64_t& exponent) {
  constexpr int64_t kBeyondAny = 100'000'000;
  if ((*at++ | 0x20) != 'e' || at == end) return false;
  const bool is_negative = *at == '-';
  if (is_negative || *at == '+') ++at;
  if (at == end || !std::all_of(at, end, is_digit)) return false;
  int64_t size = 0;
  for (; at < end; ++at) size = std::min(size * 10 + (*at - '0'), kBeyondAny);
  exponent += is_negative ? -size : size;
  return true;
}

/// The digits before the decimal mark with no marks between them, if those stand after every third.
std::optional<std::string> ungrouped(std::string_view text, char decimal_mark) {
  const auto digits_in = [](std::string_view rest) {
    return static_cast<size_t>(std::find_if_not(rest.begin(), rest.end(), is_digit) - rest.begin());
  };
  size_t count = digits_in(text);
  if (count == 0 || count > 3 || text[0] == '0') return std::nullopt;
  std::string digits;
  for (;;) {
    digits += text.substr(0, count);
    text.remove_prefix(count);
    if (!take_prefix(text, {decimal_mark == '.' ? "," : ".", " ", "'", "\xc2\xa0", "\xa0",
                            "\xe2\x80\xaf", "\xe2\x80\x99"})) {
      return digits.append(text);
    }
    count = digits_in(text);
    if (count != 3) return std::nullopt;
  }
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  const auto is_plain = [](char letter) { return static_cast<int8_t>(letter) > ' '; };
  if (text.empty() || (is_plain(text.front()) && is_plain(text.back()))) return text;
  while (take_prefix(text, {" ", "\t", "\xc2\xa0"}) || take_suffix(text, {" ", "\t", "\xc2\xa0"})) {
  }
  return text;
}

bool parse_plain_number(std::string_view text, char decimal_mark, double& number) {
  static constexpr std::array<double, 23> kPowers = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                     1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                                     1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
  constexpr int64_t kDigitsThatFit = 19;
  if (text.empty()) return false;
  const char* end = text.data() + text.size();
  const bool is_negative = text[0] == '-';
  const char* first = text.data() + (is_negative | (text[0] == '+'));
  uint64_t mantissa = 0;
  const char* at = first;
  for (; at < end && is_digit(*at); ++at) mantissa = mantissa * 10 + (*at - '0');
  const std::string_view whole(first, at - first);
  std::string_view fraction;
  if (at < end && *at == decimal_mark) {
    first = at + 1;
    at = take_digits(first, end, mantissa);
    fraction = {first, static_cast<size_t>(at - first)};
  }
  const auto digits = static_cast<int64_t>(whole.size() + fraction.size());
  int64_t exponent = -static_cast<int64_t>(fraction.size());
  if (digits == 0 || (at < end && !take_exponent(at, end, exponent))) return false;

  if (digits <= kDigitsThatFit && mantissa >> 53 == 0 && std::abs(exponent) <= 22) {
    // Both are exact, so the one rounding is right.
    const auto exact = static_cast<double>(static_cast<int64_t>(mantissa));
    number = exponent <= 0 ? exact / kPowers[-exponent] : exact * kPowers[exponent];
  } else {
    // With no decimal mark, the locale has no say.
    number = std::strtod(tenterhook::text(whole, fraction, "e", exponent).c_str(), nullptr);
  }
  number *= 1 - 2 * static_cast<int>(is_negative);
  return true;
}

std::optional<double> parse_number(std::string_view text, char decimal_mark, bool may_group) {
  // The last two are the euro and the pound in Windows-1252.
  const Choices currencies = {"$", "\xe2\x82\xac", "\xc2\xa3", "\xc2\xa5", "\x80", "\xa3"};
  const Choices minuses = {"-", "\xe2\x88\x92"};
  text = trimmed(text);
  bool is_negative = take_prefix(text, minuses);
  if (!is_negative && take_prefix(text, {"("})) {
    if (!take_suffix(text, {")"})) return std::nullopt;
    is_negative = true;
  }
  if (!is_negative) take_prefix(text, {"+"});
  const bool is_percent = take_suffix(text, {"%"});
  if (!is_percent && (take_prefix(text, currencies) || take_suffix(text, currencies))) {
    is_negative = is_negative || take_prefix(text, minuses);
  }
  text = trimmed(text);

  double number = 0;
  if (equals_in_any_case(text, "inf") || equals_in_any_case(text, "infinity")) {
    number = std::numeric_limits<double>::infinity();
  } else if (equals_in_any_case(text, "nan")) {
    number = std::numeric_limits<double>::quiet_NaN();
  } else if (text.empty() || !(is_digit(text[0]) || text[0] == decimal_mark)) {
    return std::nullopt;
  } else if (!parse_plain_number(text, decimal_mark, number)) {
    const std::optional<std::string> plain = ungrouped(text, decimal_mark);
    if (!may_group || !plain || !parse_plain_number(*plain, decimal_mark, number)) {
      return std::nullopt;
    }
  }
  return (is_negative ? -number : number) / (is_percent ? 100 : 1);
}

std::optional<double> parse_logical(std::string_view text) {
  if (equals_in_any_case(text, "true")) return 1;
  if (equals_in_any_case(text, "false")) return 0;
  return std::nullopt;
}

bool starts_like_date(std::string_view text) {
  constexpr std::string_view kPattern = "0000-00-00";
  return text.size() >= kPattern.size() &&
         std::equal(kPattern.begin(), kPattern.end(), text.begin(), [](char wanted, char given) {
           return wanted == '0' ? is_digit(given) : given == '-' || given == '/';
         });
}

}  // namespace tenterhook
