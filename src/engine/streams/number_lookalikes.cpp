#include "streams/number_lookalikes.h"

#include <algorithm>
#include <map>

#include "core/text.h"
#include "streams/text_values.h"

namespace tenterhook {
namespace {

bool are_digits(std::string_view text) {
  return !text.empty() && std::all_of(text.begin(), text.end(),
                                      [](char letter) { return letter >= '0' && letter <= '9'; });
}

/// Whether the text is digits, one of the `marks`, and more digits.
bool is_digit_pair(std::string_view text, std::string_view marks) {
  const size_t mark = text.find_first_of(marks);
  return mark != std::string_view::npos && are_digits(text.substr(0, mark)) &&
         are_digits(text.substr(mark + 1));
}

/// Whether the text is like `+4930123456`, `+34 612 345 678`, `612 345 678` or `612.345.678`.
bool is_telephone_number(std::string_view text) {
  constexpr size_t kShortestInternational = 8;
  if (text.substr(0, 1) == "+") {
    return text.size() >= kShortestInternational &&
           text.find_first_not_of("0123456789 ", 1) == std::string_view::npos;
  }
  constexpr size_t kThreeGroups = 11;
  if (text.size() < kThreeGroups || text.size() % 4 != 3) return false;
  for (size_t i = 0; i < text.size(); i += 4) {
    const bool is_separated = i == 0 || text[i - 1] == ' ' || text[i - 1] == '.';
    if (!is_separated || !are_digits(text.substr(i, 3))) return false;
  }
  return true;
}

/// Whether two cells, such as `1.1` and `1.10`, differ only in zeros at the end of a fraction.
bool would_merge(const std::vector<std::string_view>& cells, std::string_view marks) {
  std::map<std::string_view, std::string_view> spellings;
  return std::any_of(cells.begin(), cells.end(), [&](std::string_view cell) {
    if (!is_digit_pair(cell, marks)) return false;
    const std::string_view value = cell.substr(0, cell.find_last_not_of('0') + 1);
    return spellings.emplace(value, cell).first->second != cell;
  });
}

}  // namespace

bool is_whole_number(std::string_view text) {
  return !text.empty() && are_digits(text.substr(text[0] == '-' || text[0] == '+' ? 1 : 0));
}

bool is_zero_padded(std::string_view text) {
  return text.size() > 1 && text[0] == '0' && are_digits(text.substr(1, 1));
}

bool is_rounded_by_double(std::string_view text) {
  constexpr size_t kDigitsOfADouble = 15;
  if (text.size() <= kDigitsOfADouble || !is_whole_number(text)) return false;
  text.remove_prefix(std::min(text.find_first_not_of("+-0"), text.size() - 1));
  double number = 0;
  return parse_plain_number(text, '.', number) && format_fixed(number, 0) != text;
}

bool only_resembles_number(std::string_view text, bool doubts_commas) {
  const bool is_note = text.size() > 2 && text.front() == '(' && text.back() == ')' &&
                       are_digits(text.substr(1, text.size() - 2));
  const bool is_list = doubts_commas && is_digit_pair(text, ",") && !parse_number(text, '.', true);
  return is_note || is_list || is_telephone_number(text) || is_digit_pair(text, "eE");
}

bool are_lookalikes(const std::vector<std::string_view>& cells, const Quoting& quoting) {
  const auto is_dotted_code = [](std::string_view cell) {
    return is_zero_padded(cell) && is_digit_pair(cell, ".");
  };
  if (would_merge(cells, quoting.doubts_commas ? ".," : ".") ||
      (quoting.marks_text && std::any_of(cells.begin(), cells.end(), is_dotted_code))) {
    return true;
  }
  size_t doubtful = 0;
  for (const std::string_view cell : cells) {
    if (only_resembles_number(cell, quoting.marks_text && quoting.doubts_commas)) {
      ++doubtful;
    } else if (!are_digits(cell) && !is_digit_pair(cell, ",") &&
               (parse_number(cell, '.', true) || parse_number(cell, ',', true))) {
      // One cell such as `-5` or `1,234.50` shows that the column holds formatted numbers.
      return false;
    }
  }
  return doubtful > 0 && (quoting.marks_text || doubtful == cells.size());
}

}  // namespace tenterhook
