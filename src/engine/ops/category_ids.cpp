#include "ops/category_ids.h"

#include <array>
#include <charconv>

#include "core/word_index.h"

namespace tenterhook {
namespace {

constexpr std::string_view kMissingText = "NA";

template <typename T, typename OfWord>
std::vector<T> table_by_code(const Dictionary& words, T padding, T missing, const OfWord& of_word) {
  std::vector<T> table{padding, missing};
  for (const std::string& word : *words) table.push_back(of_word(word));
  return table;
}

}  // namespace

Vocabulary::Vocabulary(const Attrs& look_up)
    : words_(look_up.tensor("vocabulary").type().dictionary),
      hash_buckets_(look_up.integer("hash_buckets")),
      default_id_(static_cast<int32_t>(look_up.integer("default_id"))) {
  // The first search builds the index, and a step must not allocate.
  find_word(words_, "");
}

std::vector<int32_t> Vocabulary::ids_by_code(const Dictionary& words) const {
  return table_by_code(words, kAbsentId, unlisted_id(kMissingText),
                       [this](std::string_view word) { return id_of(word); });
}

int32_t Vocabulary::id_of(std::string_view word) const {
  if (word.empty()) return kAbsentId;
  const int32_t listed = find_word(words_, word);
  return listed < 0 ? unlisted_id(word) : listed;
}

int32_t Vocabulary::id_of(const Ids& integers, int64_t i) const {
  const int64_t integer = integers[i];
  if (!integers.is_wide() && integer == kMissingInteger) return unlisted_id(kMissingText);
  if (integer == -1) return kAbsentId;
  std::array<char, 24> digits{};
  const char* end = std::to_chars(digits.data(), digits.data() + digits.size(), integer).ptr;
  return id_of(std::string_view(digits.data(), end - digits.data()));
}

int32_t Vocabulary::unlisted_id(std::string_view word) const {
  if (hash_buckets_ == 0) return default_id_;
  return static_cast<int32_t>(words_->size() + fingerprint64(word) % hash_buckets_);
}

std::vector<uint64_t> cross_hashes_by_code(const Tensor& values, const std::string& kind) {
  if (values.dtype() != DType::kString) return {};
  return table_by_code(values.type().dictionary, uint64_t{0}, fingerprint64(kMissingText),
                       [&kind](std::string_view word) {
                         if (kind != "integers") return fingerprint64(word);
                         int64_t integer = 0;
                         std::from_chars(word.data(), word.data() + word.size(), integer);
                         return static_cast<uint64_t>(integer);
                       });
}

CrossKey::CrossKey(const Tensor& values, const std::string& kind, const uint64_t* by_code)
    : values_(values),
      width_(values.shape()[1]),
      holds_ids_(kind == "ids"),
      by_code_(by_code),
      missing_(fingerprint64(kMissingText)) {}

Crossing::Crossing(const Node& cross, const CrossKey* cross_keys)
    : keys(cross_keys),
      key_count(cross.inputs.size()),
      width(cross.types[0].shape[1]),
      seed(static_cast<uint64_t>(cross.attrs.integer("hash_key"))),
      buckets(static_cast<uint64_t>(cross.attrs.integer("hash_buckets"))) {}

std::vector<float> boundaries_of(const Node& bucketize) {
  const std::vector<double> boundaries = bucketize.attrs.tensor("boundaries").values();
  return {boundaries.begin(), boundaries.end()};
}

}  // namespace tenterhook
