#include <cmath>
#include <limits>

#include "cpu/kernels.h"
#include "cpu/lengths.h"
#include "cpu/scratch.h"

namespace tenterhook {
namespace {

constexpr double kImpossible = -std::numeric_limits<double>::infinity();

double add_logs(double a, double b) {
  if (a == kImpossible || b == kImpossible) return a == kImpossible ? b : a;
  return std::max(a, b) + std::log1p(std::exp(-std::abs(a - b)));
}

/// A label with a blank before, between and after its classes: the states of a path through it.
struct States {
  const int32_t* label;
  int64_t length;
  int32_t blank;

  int64_t count() const { return 2 * length + 1; }
  int32_t operator[](int64_t state) const { return state % 2 == 0 ? blank : label[state / 2]; }
  /// Whether a path can come to `state` over the blank before it.
  bool can_leap_to(int64_t state) const {
    return state >= 2 && state < count() && (*this)[state] != (*this)[state - 2];
  }

  void check(int64_t row, int64_t frames, int64_t classes) const {
    int64_t needed = length;
    for (int64_t i = 0; i < length; ++i) {
      if (label[i] < 0 || label[i] >= classes || label[i] == blank) {
        fail(ErrorCode::kBadData, "The label in row ", row + 1, " of its batch has ", label[i],
             " at position ", i + 1, ".\nIts classes must be from 0 to ", classes - 1,
             ", and not the blank, ", blank, ".");
      }
      if (i > 0 && label[i] == label[i - 1]) ++needed;
    }
    if (needed <= frames) return;
    fail(ErrorCode::kBadData, "The label in row ", row + 1, " of its batch needs ", needed,
         " time steps, but its sequence has ", frames,
         ".\nA label takes a step for each class, and one more for each repeat.");
  }
};

// Sums over paths in logarithms and doubles, so that no sequence is too long or too unlikely.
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
    check_lengths(frames_, batch_, time_, "sequence");
    check_lengths(lengths_, batch_, longest_label_, "label");
    for (int64_t row = 0; row < batch_; ++row) states_of(row).check(row, frames_[row], classes_);
    parallel_for(threads_, batch_, [this](int64_t row) {
      const Scratch::Lease lease(lattices_);
      auto* lattice = lease.buffer().data<double>();
      const double total = sum_forwards(row, lattice);
      losses_[row] = static_cast<T>(0 - total);
      write_slopes(row, lattice, total);
    });
  }

 private:
  States states_of(int64_t row) const {
    return {labels_ + row * longest_label_, lengths_[row], blank_};
  }

  /// Fills line `t` of the lattice with the weight of the paths that are in each state after `t`
  /// frames, and gives that of the whole label.
  double sum_forwards(int64_t row, double* lattice) const {
    const States states = states_of(row);
    const int64_t count = states.count();
    std::fill_n(lattice, count, kImpossible);
    lattice[0] = 0;
    for (int64_t t = 0; t < frames_[row]; ++t, lattice += count) {
      const T* scores = scores_ + (row * time_ + t) * classes_;
      for (int64_t s = 0; s < count; ++s) {
        double sum = s > 0 ? add_logs(lattice[s], lattice[s - 1]) : lattice[s];
        if (states.can_leap_to(s)) sum = add_logs(sum, lattice[s - 2]);
        lattice[count + s] = sum + scores[states[s]];
      }
    }
    return add_logs(lattice[count - 1], count > 1 ? lattice[count - 2] : kImpossible);
  }

  /// A score's slope is minus the share of the paths that pass through it.
  void write_slopes(int64_t row, double* lattice, double total) const {
    const States states = states_of(row);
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
      for (int64_t s = 0; s + 1 < count; ++s) {
        ahead[s] = add_logs(ahead[s], ahead[s + 1]);
        if (states.can_leap_to(s + 2)) ahead[s] = add_logs(ahead[s], ahead[s + 2]);
      }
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
      check_lengths(frames, batch, time, "sequence");
      std::fill_n(labels, batch * time, -1);
      for (int64_t row = 0; row < batch; ++row) {
        int64_t previous = blank;
        double total = 0;
        lengths[row] = 0;
        for (int64_t t = 0; t < frames[row]; ++t) {
          const T* frame = scores + (row * time + t) * classes;
          const int64_t best = std::max_element(frame, frame + classes) - frame;
          total += frame[best];
          if (best != blank && !(merges && best == previous)) {
            labels[row * time + lengths[row]++] = static_cast<int32_t>(best);
          }
          previous = best;
        }
        totals[row] = static_cast<T>(total);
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
