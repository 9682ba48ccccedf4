#pragma once

#include <array>

#include "core/random.h"
#include "graph/node.h"

// What the random ops draw, on every device. `draw(stream, index)` gives one element.

namespace tenterhook {

class StreamChoice {
 public:
  explicit StreamChoice(const Attrs& attrs)
      : has_seed_(attrs.has("seed")),
        seed_(static_cast<uint64_t>(has_seed_ ? attrs.integer("seed") : 0)),
        key_(static_cast<uint64_t>(attrs.integer("key"))) {}

  /// `state` is the op's input: the session's seed and counter.
  constexpr RandomStream stream(const uint64_t* state) const {
    return {has_seed_ ? seed_ : state[0], key_, state[1]};
  }

 private:
  bool has_seed_;
  uint64_t seed_;
  uint64_t key_;
};

enum class Distribution { kUniform, kNormal, kTruncatedNormal };

template <Distribution Kind>
class ScaledDraw {
 public:
  explicit ScaledDraw(const Attrs& attrs)
      : scale_(attrs.number("scale")), offset_(attrs.number("offset")) {}

  TENTERHOOK_HOST_DEVICE double operator()(const RandomStream& stream, int64_t index) const {
    if (Kind == Distribution::kUniform) return offset_ + scale_ * stream.uniform(index);
    if (Kind == Distribution::kNormal) return offset_ + scale_ * stream.normal(index);
    return offset_ + scale_ * stream.truncated_normal(index);
  }

 private:
  double scale_;
  double offset_;
};

class DropoutDraw {
 public:
  explicit DropoutDraw(const Attrs& attrs)
      : rate_(attrs.number("rate")), outcomes_{0, 1 / (1 - rate_)} {}

  constexpr double operator()(const RandomStream& stream, int64_t index) const {
    return outcomes_[stream.uniform(index) >= rate_ ? 1 : 0];
  }

 private:
  double rate_;
  std::array<double, 2> outcomes_;  ///< Indexed, because a branch would mispredict.
};

}  // namespace tenterhook
