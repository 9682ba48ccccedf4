#pragma once

#include <optional>
#include <string_view>

// Numbers, flags and dates as text has them. None of this depends on the locale.

namespace tenterhook {

/// Without spaces, tabs or no-break spaces at either end.
std::string_view trimmed(std::string_view text);

/// Digits with any sign, decimal mark and exponent, to the nearest double.
bool parse_plain_number(std::string_view text, char decimal_mark, double& number);

/// Also `Inf` and `NaN`, and what spreadsheets add: a currency's symbol, a percent sign, brackets
/// for a negative number and, if it `may_group`, marks between the thousands.
std::optional<double> parse_number(std::string_view text, char decimal_mark, bool may_group);

/// `TRUE` or `FALSE`, in any case.
std::optional<double> parse_logical(std::string_view text);

/// Whether the text starts with digits in the form of `2024-01-31`. R reads the date itself.
bool starts_like_date(std::string_view text);

}  // namespace tenterhook
