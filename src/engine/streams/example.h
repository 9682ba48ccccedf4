#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// TensorFlow's `tf.train.Example`, by the numbers of its fields:
//
//   Example  := 1: Features        Features := 1: repeated entry of (1: name, 2: Feature)
//   Feature  := one of 1: strings, 2: float32s, 3: int64s, each a message of 1: repeated values

namespace tenterhook {

enum class ExampleKind { kNone = 0, kBytes = 1, kFloats = 2, kIntegers = 3 };

/// One feature's values. Only those of its kind count.
struct ExampleFeature {
  void clear();
  size_t size() const { return words.size() + floats.size() + integers.size(); }

  ExampleKind kind = ExampleKind::kNone;
  std::vector<std::string_view> words;
  std::vector<float> floats;
  std::vector<int64_t> integers;
};

struct ExampleEntry {
  std::string_view name;
  std::string_view encoded;
};

// These two point into the record, and throw a data-loss clause (see io/bytes.h) if it is damaged.
void split_example(std::string_view record, std::vector<ExampleEntry>& entries);
void decode_feature(std::string_view encoded, ExampleFeature& feature);

class ExampleWriter {
 public:
  void add(std::string_view name, const ExampleFeature& feature);
  /// The example of the features that were added since the last call.
  std::string take();

 private:
  std::string features_;
};

}  // namespace tenterhook
