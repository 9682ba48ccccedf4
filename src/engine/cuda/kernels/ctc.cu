#include "ops/maths/ctc.h"

#include "cuda/kernels/kernels.h"

namespace tenterhook::gpu {
namespace {

// A team takes a sequence. Line `t` of `reached` has the weight of the paths that are in each state
// after `t` frames, and line `t` of `ahead`, that of their ways on from there.
template <typename T>
struct CtcLoss {
  const T* scores;
  const int32_t* frames;
  const int32_t* labels;
  const int32_t* lengths;
  T* losses;
  T* slopes;
  int64_t time;
  int64_t classes;
  int64_t longest_label;
  int32_t blank;
  int64_t lattice_size;
  double* lattices;

  constexpr CtcStates states_of(int64_t row) const {
    return {labels + row * longest_label, lengths[row], blank};
  }

  TENTERHOOK_HOST_DEVICE void operator()(const Team& team, int64_t row) const {
    const CtcStates states = states_of(row);
    const int64_t count = states.count();
    const int64_t last = frames[row];
    const T* score = scores + row * time * classes;
    double* reached = lattices + 2 * row * lattice_size;
    double* ahead = reached + lattice_size;
    // No frame has been scored at line 0, so it is free for the backward pass to work in.
    double* scored = ahead;

    team.each(count, [&](int64_t s) {
      reached[s] = s == 0 ? 0 : kImpossible;
      ahead[last * count + s] = s + 2 >= count ? 0 : kImpossible;
    });
    for (int64_t t = 0; t < last; ++t) {
      team.each(count, [&](int64_t s) {
        reached[(t + 1) * count + s] =
            states.arriving(reached + t * count, s) + score[t * classes + states[s]];
      });
    }
    for (int64_t t = last - 1; t > 0; --t) {
      team.each(count, [&](int64_t s) {
        scored[s] = ahead[(t + 1) * count + s] + score[t * classes + states[s]];
      });
      team.each(count, [&](int64_t s) { ahead[t * count + s] = states.leaving(scored, s); });
    }

    const double total = states.finished(reached + last * count);
    team.once([&] { losses[row] = static_cast<T>(0 - total); });
    team.each(time * classes, [&](int64_t i) {
      const int64_t line = (i / classes + 1) * count;
      double share = 0;
      for (int64_t s = 0; s < count && i / classes < last; ++s) {
        if (states[s] == i % classes)
          share += std::exp(reached[line + s] + ahead[line + s] - total);
      }
      slopes[row * time * classes + i] = static_cast<T>(0 - share);
    });
  }

  static void bind(const KernelArgs& args, KernelBuilder& build) {
    const Shape& shape = args.inputs[0].shape();
    const int64_t longest_label = args.inputs[2].shape()[1];
    const int64_t most_states = 2 * std::min(longest_label, shape[1]) + 1;
    const int64_t lattice_size = (shape[1] + 1) * most_states;
    const CtcLoss loss{args.inputs[0].data<T>(),
                       args.inputs[1].data<int32_t>(),
                       args.inputs[2].data<int32_t>(),
                       args.inputs[3].data<int32_t>(),
                       args.outputs[0].data<T>(),
                       args.outputs[1].data<T>(),
                       shape[1],
                       shape[2],
                       longest_label,
                       static_cast<int32_t>(args.node.attrs.integer("blank")),
                       lattice_size,
                       build.scratch<double>(2 * shape[0] * lattice_size)};
    check_each_in_range(build, DataProblem::Kind::kSequenceLength, args.inputs[1], loss.time);
    check_each_in_range(build, DataProblem::Kind::kLabelLength, args.inputs[3], longest_label);
    build.check(shape[0], [=] TENTERHOOK_HOST_DEVICE(int64_t row) {
      return loss.states_of(row).problem(row, loss.frames[row], loss.classes);
    });
    build.rows(shape[0], shape[1] * shape[2], loss);
  }
};

template <typename T>
struct GreedyDecode {
  static void bind(const KernelArgs& args, KernelBuilder& build) {
    const int64_t time = args.inputs[0].shape()[1];
    const int64_t classes = args.inputs[0].shape()[2];
    const int64_t blank = args.node.attrs.integer("blank");
    const bool merges = args.node.attrs.flag("merges_repeats");
    const T* scores = args.inputs[0].data<T>();
    const auto* frames = args.inputs[1].data<int32_t>();
    auto* labels = args.outputs[0].data<int32_t>();
    auto* lengths = args.outputs[1].data<int32_t>();
    T* totals = args.outputs[2].data<T>();
    check_each_in_range(build, DataProblem::Kind::kSequenceLength, args.inputs[1], time);
    build.elements(args.outputs[1].elements(), [=] TENTERHOOK_HOST_DEVICE(int64_t row) {
      int32_t* label = labels + row * time;
      lengths[row] = decode_greedily(scores + row * time * classes, frames[row], classes, blank,
                                     merges, label, totals + row);
      for (int64_t t = lengths[row]; t < time; ++t) label[t] = -1;
    });
  }
};

}  // namespace

void register_ctc_kernels(KernelFactories& factories) {
  factories["CtcLoss"] = for_floats<CtcLoss>;
  factories["CtcGreedyDecode"] = for_floats<GreedyDecode>;
}

}  // namespace tenterhook::gpu
