#include <cmath>

#include "cpu/kernels.h"
#include "cpu/scratch.h"
#include "ops/maths/ctc.h"

namespace tenterhook {
namespace {

template <typename T>
class CtcLoss {
 public:
  CtcLoss(const KernelArgs& args, const Cpu& cpu)
      : batch_(args.inputs[0].shape()[0]),
        time_(args.inputs[0].shape()[1]),
        classes_(args.inputs[0].shape()[2]),
        longest_label_(args.inputs[2].shape()[1]),
        blank_(static_cast<int32_t>(args.node.attrs.integer("blank"))),
        threads_(cpu.threads),
        lattices_(threads_,
                  {DType::kFloat64, {time_ + 2, 2 * std::min(longest_label_, time_) + 1}}),
        scores_(args.inputs[0].data<T>()),
        frames_(args.inputs[1].data<int32_t>()),
        labels_(args.inputs[2].data<int32_t>()),
        lengths_(args.inputs[3].data<int32_t>()),
        losses_(args.outputs[0].data<T>()),
        slopes_(args.outputs[1].data<T>()) {}

  void run() {
    check_range(DataProblem::Kind::kSequenceLength, frames_, batch_, time_);
    check_range(DataProblem::Kind::kLabelLength, lengths_, batch_, longest_label_);
    for (int64_t row = 0; row < batch_; ++row) {
      if (const auto problem = states_of(row).problem(row, frames_[row], classes_)) {
        fail_with(problem);
      }
    }
    parallel_for(threads_, batch_, [this](int64_t row) {
      const Scratch::Lease lease(lattices_);
      auto* lattice = lease.buffer().data<double>();
      const double total = sum_forwards(row, lattice);
      losses_[row] = static_cast<T>(0 - total);
      write_slopes(row, lattice, total);
    });
  }

 private:
  CtcStates states_of(int64_t row) const {
    return {labels_ + row * longest_label_, lengths_[row], blank_};
  }

  /// Fills line `t` of the lattice with the weight of the paths that are in each state after `t`
  /// frames, and gives that of the whole label.
  double sum_forwards(int64_t row, double* lattice) const {
    const CtcStates states = states_of(row);
    const int64_t count = states.count();
    std::fill_n(lattice, count, kImpossible);
    lattice[0] = 0;
    for (int64_t t = 0; t < frames_[row]; ++t, lattice += count) {
      const T* scores = scores_ + (row * time_ + t) * classes_;
      for (int64_t s = 0; s < count; ++s) {
        lattice[count + s] = states.arriving(lattice, s) + scores[states[s]];
      }
    }
    return states.finished(lattice);
  }

  /// A score's slope is minus the share of the paths that pass through it.
  void write_slopes(int64_t row, double* lattice, double total) const {
    const CtcStates states = states_of(row);
    const int64_t count = states.count();
    std::fill_n(slopes_ + row * time_ * classes_, time_ * classes_, 0);
    double* ahead = lattice + (frames_[row] + 1) * count;
    for (int64_t s = 0; s < count; ++s) ahead[s] = s + 2 >= count ? 0 : kImpossible;
    for (int64_t t = frames_[row] - 1; t >= 0; --t) {
      const int64_t frame = (row * time_ + t) * classes_;
      for (int64_t s = 0; s < count; ++s) {
        slopes_[frame + states[s]] -=
            static_cast<T>(std::exp(lattice[(t + 1) * count + s] + ahead[s] - total));
        ahead[s] += scores_[frame + states[s]];
      }
      for (int64_t s = 0; s < count; ++s) ahead[s] = states.leaving(ahead, s);
    }
  }

  int64_t batch_;
  int64_t time_;
  int64_t classes_;
  int64_t longest_label_;
  int32_t blank_;
  int threads_;
  Scratch lattices_;
  const T* scores_;
  const int32_t* frames_;
  const int32_t* labels_;
  const int32_t* lengths_;
  T* losses_;
  T* slopes_;
};

Kernel bind_ctc_loss(const KernelArgs& args, const Cpu& cpu) {
  return visit_float(args.inputs[0].dtype(),
                     [&](auto zero) { return bind_object<CtcLoss<decltype(zero)>>(args, cpu); });
}

Kernel bind_greedy_decode(const KernelArgs& args, const Cpu& /*cpu*/) {
  const Shape& shape = args.inputs[0].shape();
  return visit_float(args.inputs[0].dtype(), [&](auto zero) -> Kernel {
    using T = decltype(zero);
    return [batch = shape[0], time = shape[1], classes = shape[2],
            scores = args.inputs[0].data<T>(), frames = args.inputs[1].data<int32_t>(),
            labels = args.outputs[0].data<int32_t>(), lengths = args.outputs[1].data<int32_t>(),
            totals = args.outputs[2].data<T>(), blank = args.node.attrs.integer("blank"),
            merges = args.node.attrs.flag("merges_repeats")] {
      check_range(DataProblem::Kind::kSequenceLength, frames, batch, time);
      std::fill_n(labels, batch * time, -1);
      for (int64_t row = 0; row < batch; ++row) {
        lengths[row] = decode_greedily(scores + row * time * classes, frames[row], classes, blank,
                                       merges, labels + row * time, totals + row);
      }
    };
  });
}

}  // namespace

void register_ctc_kernels(KernelFactories& factories) {
  factories["CtcLoss"] = bind_ctc_loss;
  factories["CtcGreedyDecode"] = bind_greedy_decode;
}

}  // namespace tenterhook
