#include "ops/ranking.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "cpu/kernels.h"
#include "cpu/scratch.h"

namespace tenterhook {
namespace {

template <typename T>
void rank_largest(const T* x, int32_t* order, int64_t columns, int64_t k) {
  std::iota(order, order + columns, 0);
  std::partial_sort(order, order + k, order + columns, [x](int32_t a, int32_t b) {
    if (std::isnan(x[a]) != std::isnan(x[b])) return std::isnan(x[a]);
    return x[a] > x[b] || (!(x[a] < x[b]) && a < b);
  });
}

Kernel bind_top_k(const KernelArgs& args, const Cpu& cpu) {
  const int64_t columns = args.inputs[0].shape().back();
  const int64_t k = args.outputs[0].shape().back();
  const auto orders = std::make_shared<Scratch>(cpu.threads, TensorType{DType::kInt32, {columns}});
  return visit_dtype(args.inputs[0].dtype(), [&](auto zero) -> Kernel {
    using T = decltype(zero);
    return [=, x = args.inputs[0].data<T>(), values = args.outputs[0].data<T>(),
            positions = args.outputs[1].data<int32_t>(), rows = args.outputs[0].elements() / k,
            threads = cpu.threads] {
      parallel_chunks(threads, rows, rows_per_task(columns), [&](int64_t first, int64_t count) {
        const Scratch::Lease lease(*orders);
        auto* order = lease.buffer().data<int32_t>();
        for (int64_t row = first; row < first + count; ++row) {
          rank_largest(x + row * columns, order, columns, k);
          std::copy_n(order, k, positions + row * k);
          for (int64_t i = 0; i < k; ++i) values[row * k + i] = x[row * columns + order[i]];
        }
      });
    };
  });
}

Kernel bind_top_k_gradient(const KernelArgs& args, const Cpu& /*cpu*/) {
  const Tensor& result = args.outputs[0];
  return visit_float(result.dtype(), [&](auto zero) -> Kernel {
    using T = decltype(zero);
    return [gradient = args.inputs[0].data<T>(), positions = args.inputs[1].data<int32_t>(),
            out = result.data<T>(), total = result.elements(), columns = result.shape().back(),
            chosen = args.inputs[0].elements(), k = args.inputs[0].shape().back()] {
      std::fill_n(out, total, 0);
      for (int64_t i = 0; i < chosen; ++i) out[i / k * columns + positions[i]] = gradient[i];
    };
  });
}

/// Sorts only when the keys have changed, which on a whole table they never do.
class OrderedSums {
 public:
  OrderedSums(int64_t count, Relation relation)
      : relation_(relation), keys_(count, std::nan("")), order_(count) {}

  template <typename T>
  void run(const T* values, const double* keys, T* sums) {
    if (!std::equal(keys_.begin(), keys_.end(), keys)) sort(keys);
    const bool is_cumulative = relation_ == Relation::kAtLeast || relation_ == Relation::kAtMost;
    double sum = 0;
    for (size_t first = 0, end = 0; first < order_.size(); first = end) {
      if (!is_cumulative) sum = 0;
      do {
        sums[order_[end]] = static_cast<T>(sum);
        sum += values[order_[end]];
      } while (++end < order_.size() && keys[order_[end]] == keys[order_[first]]);
      if (!is_cumulative && relation_ != Relation::kTied) continue;
      for (size_t i = first; i < end; ++i) sums[order_[i]] = static_cast<T>(sum);
    }
  }

 private:
  void sort(const double* keys) {
    std::copy_n(keys, keys_.size(), keys_.begin());
    std::iota(order_.begin(), order_.end(), 0);
    std::sort(order_.begin(), order_.end(), [keys](int64_t a, int64_t b) {
      return std::pair(keys[a], a) < std::pair(keys[b], b);
    });
    if (relation_ == Relation::kAtLeast || relation_ == Relation::kTiedAfter) {
      std::reverse(order_.begin(), order_.end());
    }
  }

  Relation relation_;
  std::vector<double> keys_;
  std::vector<int64_t> order_;
};

Kernel bind_ordered_sums(const KernelArgs& args, const Cpu& /*cpu*/) {
  const auto relation = static_cast<Relation>(args.node.attrs.integer("relation"));
  return [sums = std::make_shared<OrderedSums>(args.inputs[0].elements(), relation),
          values = args.inputs[0], keys = args.inputs[1].data<double>(), out = args.outputs[0]] {
    values.dtype() == DType::kFloat64 ? sums->run(values.data<double>(), keys, out.data<double>())
                                      : sums->run(values.data<float>(), keys, out.data<float>());
  };
}

}  // namespace

void register_ranking_kernels(KernelFactories& factories) {
  factories["TopK"] = bind_top_k;
  factories["TopKGrad"] = bind_top_k_gradient;
  factories["OrderedSums"] = bind_ordered_sums;
}

}  // namespace tenterhook
