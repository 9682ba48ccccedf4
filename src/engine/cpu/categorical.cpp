#include "ops/categorical.h"

#include <array>
#include <charconv>
#include <optional>
#include <unordered_map>
#include <vector>

#include "core/fingerprint.h"
#include "cpu/kernels.h"

// Strings are hashed and looked up when a kernel is bound, once for each distinct value.

namespace tenterhook {
namespace {

constexpr std::string_view kMissingText = "NA";

/// What `of_word` gives for each string of a dictionary, to be indexed by code - kPaddingCode.
template <typename T, typename OfWord>
std::vector<T> table_by_code(const Tensor& strings, T padding, T missing, const OfWord& of_word) {
  std::vector<T> table{padding, missing};
  for (const std::string& word : *strings.type().dictionary) table.push_back(of_word(word));
  return table;
}

std::optional<int64_t> integer_at(const Tensor& integers, int64_t i) {
  if (integers.dtype() == DType::kInt64) return integers.data<int64_t>()[i];
  const int32_t value = integers.data<int32_t>()[i];
  return value == kMissingInteger ? std::nullopt : std::optional<int64_t>(value);
}

class Vocabulary {
 public:
  explicit Vocabulary(const Attrs& attrs)
      : words_(attrs.tensor("vocabulary").type().dictionary),
        hash_buckets_(attrs.integer("hash_buckets")),
        default_id_(static_cast<int32_t>(attrs.integer("default_id"))) {
    ids_.reserve(words_->size());
    for (size_t id = 0; id < words_->size(); ++id) ids_.emplace((*words_)[id], id);
  }

  int32_t id_of(std::string_view word) const {
    if (word.empty()) return kAbsentId;
    const auto listed = ids_.find(word);
    return listed == ids_.end() ? unlisted_id(word) : listed->second;
  }

  int32_t id_of(std::optional<int64_t> integer) const {
    if (!integer) return unlisted_id(kMissingText);
    if (*integer == -1) return kAbsentId;
    std::array<char, 24> digits{};
    const char* end = std::to_chars(digits.data(), digits.data() + digits.size(), *integer).ptr;
    return id_of(std::string_view(digits.data(), end - digits.data()));
  }

  int32_t unlisted_id(std::string_view word) const {
    if (hash_buckets_ == 0) return default_id_;
    return static_cast<int32_t>(words_->size() + fingerprint64(word) % hash_buckets_);
  }

 private:
  Dictionary words_;
  std::unordered_map<std::string_view, int32_t> ids_;
  uint64_t hash_buckets_;
  int32_t default_id_;
};

Kernel bind_look_up(const KernelArgs& args, const Cpu& /*cpu*/) {
  const Tensor& x = args.inputs[0];
  auto* out = args.outputs[0].data<int32_t>();
  Vocabulary vocabulary(args.node.attrs);
  if (x.dtype() != DType::kString) {
    return [x, out, vocabulary = std::move(vocabulary)] {
      for (int64_t i = 0; i < x.elements(); ++i) out[i] = vocabulary.id_of(integer_at(x, i));
    };
  }
  const auto id_of = [&vocabulary](std::string_view word) { return vocabulary.id_of(word); };
  return [ids = table_by_code(x, kAbsentId, vocabulary.unlisted_id(kMissingText), id_of), out,
          codes = x.data<int32_t>(), count = x.elements()] {
    for (int64_t i = 0; i < count; ++i) out[i] = ids[codes[i] - kPaddingCode];
  };
}

/// One input of a cross.
class CrossKey {
 public:
  CrossKey(const Tensor& values, const std::string& kind)
      : values_(values), holds_ids_(kind == "ids") {
    if (values.dtype() != DType::kString) return;
    by_code_ = table_by_code(values, uint64_t{0}, fingerprint64(kMissingText),
                             [&kind](std::string_view word) {
                               if (kind != "integers") return fingerprint64(word);
                               int64_t integer = 0;
                               std::from_chars(word.data(), word.data() + word.size(), integer);
                               return static_cast<uint64_t>(integer);
                             });
  }

  int64_t width() const { return values_.shape()[1]; }

  /// What element `i` adds to the hash; nothing if it is absent.
  std::optional<uint64_t> operator[](int64_t i) const {
    if (!by_code_.empty()) {
      const int32_t code = values_.data<int32_t>()[i];
      return code == kPaddingCode ? std::nullopt : std::optional(by_code_[code - kPaddingCode]);
    }
    const std::optional<int64_t> integer = integer_at(values_, i);
    if (holds_ids_ && integer == kAbsentId) return std::nullopt;
    return integer ? static_cast<uint64_t>(*integer) : fingerprint64(kMissingText);
  }

 private:
  Tensor values_;
  bool holds_ids_;
  std::vector<uint64_t> by_code_;
};

Kernel bind_cross(const KernelArgs& args, const Cpu& /*cpu*/) {
  const Attrs& attrs = args.node.attrs;
  std::vector<CrossKey> keys;
  for (const Tensor& input : args.inputs)
    keys.emplace_back(input, attrs.strings("kinds")[keys.size()]);
  const Shape shape = args.outputs[0].shape();
  return [keys, shape, seed = static_cast<uint64_t>(attrs.integer("hash_key")),
          buckets = static_cast<uint64_t>(attrs.integer("hash_buckets")),
          out = args.outputs[0].data<int32_t>()] {
    const auto id_at = [&](int64_t row, int64_t combination) {
      uint64_t hash = seed;
      int64_t later_combinations = shape[1];
      for (const CrossKey& key : keys) {
        int64_t column = 0;
        if (key.width() > 1) {
          later_combinations /= key.width();
          column = combination / later_combinations % key.width();
        }
        const std::optional<uint64_t> value = key[row * key.width() + column];
        if (!value) return kAbsentId;
        hash = fingerprint_cat(hash, *value);
      }
      return static_cast<int32_t>(hash % buckets);
    };
    for (int64_t row = 0; row < shape[0]; ++row) {
      for (int64_t i = 0; i < shape[1]; ++i) out[row * shape[1] + i] = id_at(row, i);
    }
  };
}

Kernel bind_bucketize(const KernelArgs& args, const Cpu& /*cpu*/) {
  std::vector<float> boundaries;
  for (const double boundary : args.node.attrs.tensor("boundaries").values()) {
    boundaries.push_back(static_cast<float>(boundary));
  }
  return [boundaries, x = args.inputs[0], out = args.outputs[0].data<int32_t>()] {
    const int64_t width = x.shape()[1];
    const auto buckets = static_cast<int64_t>(boundaries.size()) + 1;
    for (int64_t first = 0; first < x.elements(); first += width) {
      for (int64_t column = 0; column < width; ++column) {
        const auto value = static_cast<float>(x.at(first + column));
        const auto above = std::upper_bound(boundaries.begin(), boundaries.end(), value);
        out[first + column] = static_cast<int32_t>(column * buckets + (above - boundaries.begin()));
      }
    }
  };
}

Kernel bind_count_ids(const KernelArgs& args, const Cpu& /*cpu*/) {
  const float* weights = args.inputs.size() > 1 ? args.inputs[1].data<float>() : nullptr;
  return [weights, ids = args.inputs[0].data<int32_t>(), shape = args.inputs[0].shape(),
          depth = args.outputs[0].shape()[1], out = args.outputs[0].data<float>()] {
    std::fill_n(out, shape[0] * depth, 0.0F);
    for (int64_t row = 0; row < shape[0]; ++row) {
      for (int64_t i = row * shape[1]; i < (row + 1) * shape[1]; ++i) {
        if (ids[i] >= 0 && ids[i] < depth) out[row * depth + ids[i]] += weights ? weights[i] : 1;
      }
    }
  };
}

}  // namespace

void register_categorical_kernels(KernelFactories& factories) {
  factories["LookUp"] = bind_look_up;
  factories["Cross"] = bind_cross;
  factories["Bucketize"] = bind_bucketize;
  factories["CountIds"] = bind_count_ids;
}

}  // namespace tenterhook
