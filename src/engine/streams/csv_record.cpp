#include "streams/csv_record.h"

#include <algorithm>
#include <cstring>

#include "streams/text_values.h"

namespace tenterhook {
namespace {

bool is_line_end(char letter) { return letter == '\n' || letter == '\r'; }

// Eight bytes at a time. The test for a byte below a bound is exact for the first that passes it.
const char* find_cell_end(const char* at, const char* end, char delimiter) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  const auto bytes_below = [](uint64_t word, uint64_t bound) {
    return (word - kOnes * bound) & ~word & (kOnes << 7);
  };
  while (end - at >= 8) {
    uint64_t word = 0;
    std::memcpy(&word, at, sizeof(word));
    const uint64_t found = bytes_below(word ^ (kOnes * static_cast<uint8_t>(delimiter)), 1) |
                           bytes_below(word, '\r' + 1);
    if (found == 0) {
      at += 8;
      continue;
    }
    at += __builtin_ctzll(found) / 8;
    if (*at == delimiter || is_line_end(*at)) return at;
    ++at;
  }
  while (at < end && *at != delimiter && !is_line_end(*at)) ++at;
  return at;
}

const char* skip_padding(const char* at, const char* end, char delimiter) {
  while (at < end && (*at == ' ' || *at == '\t') && *at != delimiter) ++at;
  return at;
}

/// The quote that closes a cell whose text starts at `at`, or `end`.
const char* find_closing_quote(const char* at, const char* end, int64_t& lines) {
  for (; at < end; ++at) {
    const bool has_next = at + 1 < end;
    if (*at == '"') {
      if (!has_next || at[1] != '"') break;
      ++at;
    } else if (*at == '\n' || (*at == '\r' && !(has_next && at[1] == '\n'))) {
      ++lines;
    }
  }
  return at;
}

}  // namespace

CsvRecord::Status CsvRecord::split(std::string_view text, char delimiter, bool is_all) {
  cells.clear();
  lines = 1;
  const char* at = text.data();
  const char* end = at + text.size();
  for (;; ++at) {
    if (cells.size() == kMaxCsvCells) return Status::kTooManyCells;
    CsvCell& cell = cells.emplace_back();
    const char* first = skip_padding(at, end, delimiter);
    if (first < end && *first == '"') {
      at = find_closing_quote(++first, end, lines);
      if (at == end) return is_all ? Status::kOpenQuote : Status::kIncomplete;
      cell = {{first, static_cast<size_t>(at - first)}, true};
      at = skip_padding(at + 1, end, delimiter);
      if (at < end && *at != delimiter && !is_line_end(*at)) return Status::kTextAfterQuote;
    } else {
      at = find_cell_end(first, end, delimiter);
      cell.text = trimmed({first, static_cast<size_t>(at - first)});
    }
    if (at == end || *at != delimiter) break;
  }
  // A CR at the very end may be half of a CRLF.
  if (!is_all && (at == end || (*at == '\r' && at + 1 == end))) return Status::kIncomplete;
  if (at < end && *at++ == '\r' && at < end && *at == '\n') ++at;
  bytes = at - text.data();
  return Status::kWhole;
}

bool CsvRecord::is_blank() const {
  // DOS ends a file with Ctrl-Z.
  return std::all_of(cells.begin(), cells.end(),
                     [](const CsvCell& cell) { return cell.text.empty() || cell.text == "\x1a"; });
}

std::string_view unescaped(const CsvCell& cell, std::string& scratch) {
  const std::string_view text = cell.text;
  const auto is_special = [](char letter) { return letter == '"' || letter == '\r'; };
  if (!cell.is_quoted || std::none_of(text.begin(), text.end(), is_special)) return text;
  scratch.clear();
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '"' || text.substr(i, 2) == "\r\n") ++i;
    scratch += text[i] == '\r' ? '\n' : text[i];
  }
  return scratch;
}

}  // namespace tenterhook
