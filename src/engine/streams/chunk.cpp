#include "streams/chunk.h"

#include <algorithm>
#include <array>

#include "core/error.h"

namespace tenterhook {
namespace {

constexpr std::array<std::string_view, 6> kTypeNames = {"numeric", "integer", "logical",
                                                        "time",    "code",    "character"};

}  // namespace

FieldType parse_field_type(std::string_view name) {
  const auto position = std::find(kTypeNames.begin(), kTypeNames.end(), name) - kTypeNames.begin();
  require(static_cast<size_t>(position) < kTypeNames.size(), "There is no type `", name, "`.");
  return static_cast<FieldType>(position);
}

std::string to_string(FieldType type) { return std::string(kTypeNames[static_cast<size_t>(type)]); }

bool ChunkColumn::add_word(std::string_view word) {
  if (const auto known = code_of_.find(word); known != code_of_.end()) {
    codes.push_back(known->second);
    return false;
  }
  codes.push_back(static_cast<int32_t>(words_.size()));
  code_of_.emplace(words_.emplace_back(word), codes.back());
  word_bytes_ += static_cast<int64_t>(word.size());
  return true;
}

int64_t ChunkColumn::bytes() const {
  // In R, a word takes a pointer.
  return word_bytes_ + static_cast<int64_t>(sizeof(double) * (numbers.size() + codes.size()));
}

}  // namespace tenterhook
