#pragma once

#include "cuda/kernel_builder.h"

// Folds each line along the middle dimension of an AxisSplit. A fold has:
//
//   Total                    a type of at most 16 bytes
//   identity()               the total of nothing
//   term(at, position)       the total of the element at the row-major place `at`
//   combine(a, b)            which must commute
//   finish(line, total)      which writes the result

namespace tenterhook::gpu {

constexpr int64_t start_of_line(const AxisSplit& split, int64_t line) {
  return line / split.inner * split.length * split.inner + line % split.inner;
}

/// A thread takes every `parts`-th element of a line, so that neighbours read neighbours. With one
/// part it finishes the line.
template <typename Fold>
struct FoldParts {
  Fold fold;
  AxisSplit split;
  int64_t parts;
  typename Fold::Total* partials;

  TENTERHOOK_HOST_DEVICE void operator()(int64_t i) const {
    const int64_t part = i / split.inner % parts;
    const int64_t line = i / split.inner / parts * split.inner + i % split.inner;
    const int64_t start = start_of_line(split, line);
    typename Fold::Total total = fold.identity();
    for (int64_t k = part; k < split.length; k += parts) {
      total = fold.combine(total, fold.term(start + k * split.inner, k));
    }
    if (parts == 1) {
      fold.finish(line, total);
    } else {
      partials[line * parts + part] = total;
    }
  }
};

/// A team finishes a line: from its partial totals if there are any, or else from its elements.
template <typename Fold>
struct FoldLines {
  using Total = typename Fold::Total;

  Fold fold;
  AxisSplit split;
  int64_t count;
  const Total* partials;

  TENTERHOOK_HOST_DEVICE void operator()(const Team& team, int64_t line) const {
    const int64_t start = start_of_line(split, line);
    const Total total = team.reduce(
        count, fold.identity(),
        [&](int64_t k) {
          return partials == nullptr ? fold.term(start + k * split.inner, k)
                                     : partials[line * count + k];
        },
        [&](Total a, Total b) { return fold.combine(a, b); });
    team.once([&] { fold.finish(line, total); });
  }
};

template <typename Fold>
void fold_lines(KernelBuilder& build, const AxisSplit& split, const Fold& fold) {
  constexpr int64_t kShortLine = 16;
  constexpr int64_t kTeamLine = 8192;
  constexpr int64_t kBusyThreads = 131072;
  const int64_t lines = split.outer * split.inner;
  if (lines == 0) return;
  const bool suits_teams = split.length > kShortLine && split.length <= kTeamLine &&
                           (split.inner == 1 || lines * split.length <= kBusyThreads);
  if (suits_teams) {
    return build.rows(lines, split.length, FoldLines<Fold>{fold, split, split.length, nullptr});
  }
  const int64_t parts =
      std::max<int64_t>(1, std::min(kBusyThreads / lines, split.length / kShortLine));
  auto* partials = parts > 1 ? build.scratch<typename Fold::Total>(lines * parts) : nullptr;
  build.elements(lines * parts, FoldParts<Fold>{fold, split, parts, partials});
  if (parts > 1) build.rows(lines, parts, FoldLines<Fold>{fold, split, parts, partials});
}

}  // namespace tenterhook::gpu
