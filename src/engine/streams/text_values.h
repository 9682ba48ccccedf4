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

/// Days since 1970, from `2024-01-31`.
std::optional<double> parse_date(std::string_view text);

/// Seconds since 1970, from a date with any time as ISO 8601 has it. With no offset it is in UTC.
std::optional<double> parse_time(std::string_view text, char decimal_mark);

}  // namespace tenterhook
