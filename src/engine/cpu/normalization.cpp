#include <cmath>

#include "cpu/kernels.h"

namespace tenterhook {
namespace {

/// A matrix's rows in blocks, each with two rows of partial sums. The blocks depend on the shape
/// alone and are added in order, so the totals are the same for any number of threads.
template <typename T>
class RowBlocks {
 public:
  RowBlocks(const Tensor& x, const Cpu& cpu)
      : columns(x.shape().back()),
        rows(x.elements() / columns),
        table_(cpu.table(x.dtype())),
        threads_(cpu.threads),
        block_rows_(std::clamp<int64_t>(rows_per_task(columns), 32, 512)),
        blocks_(divide_up(rows, block_rows_)),
        partials_({x.dtype(), {blocks_, 2, columns}}),
        totals_({x.dtype(), {2, columns}}) {}

  const LayerLoops& loops() const { return table_.layers; }

  /// Calls `body(first_element, rows, partial_sums)` for each block.
  template <typename Body>
  void for_each(const Body& body) const {
    parallel_for(threads_, blocks_, [&](int64_t block) {
      const int64_t first = block * block_rows_;
      body(first * columns, std::min(block_rows_, rows - first),
           partials_.data<T>() + block * 2 * columns);
    });
  }

  /// Adds up the partial sums. The result lasts until the next call.
  const T* totals() const {
    table_.sum_each_column({partials_.raw(), totals_.raw(), blocks_, 2 * columns, 1});
    return totals_.data<T>();
  }

  /// The sums of DeviationArgs over the whole matrix, one after the other.
  const T* deviations(const T* a, const T* a_center, const T* b, const T* b_center) const {
    for_each([&](int64_t first, int64_t count, T* sums) {
      loops().sum_deviations(
          {a + first, a_center, b + first, b_center, sums, sums + columns, count, columns});
    });
    return totals();
  }

  int64_t columns;
  int64_t rows;

 private:
  const KernelTable& table_;
  int threads_;
  int64_t block_rows_;
  int64_t blocks_;
  Tensor partials_;
  Tensor totals_;
};

template <typename T>
struct BatchNorm {
  static Kernel bind(const KernelArgs& args, const Cpu& cpu) {
    return [blocks = RowBlocks<T>(args.inputs[0], cpu), x = args.inputs[0].data<T>(),
            gamma = args.inputs[1].data<T>(), beta = args.inputs[2].data<T>(),
            y = args.outputs[0].data<T>(), mean = args.outputs[1].data<T>(),
            variance = args.outputs[2].data<T>(), scales = Tensor(args.inputs[1].type()),
            epsilon = static_cast<T>(args.node.attrs.number("epsilon"))] {
      const int64_t columns = blocks.columns;
      const auto rows = static_cast<T>(blocks.rows);
      // Summing distances, from the first row and then from a rough mean, keeps the digits of a
      // column that is far from zero.
      const T* sums = blocks.deviations(x, x, x, x);
      for (int64_t i = 0; i < columns; ++i) mean[i] = (rows > 0 ? x[i] : 0) + sums[i] / rows;
      sums = blocks.deviations(x, mean, x, mean);
      T* scale = scales.data<T>();
      for (int64_t i = 0; i < columns; ++i) {
        mean[i] += sums[i] / rows;
        variance[i] = sums[columns + i] / rows;
        scale[i] = gamma[i] / std::sqrt(variance[i] + epsilon);
      }
      blocks.for_each([&](int64_t first, int64_t count, T*) {
        blocks.loops().combine_columns(
            {x + first, mean, scale, beta, nullptr, nullptr, y + first, count, columns});
      });
    };
  }
};

template <typename T>
struct BatchNormGradient {
  static Kernel bind(const KernelArgs& args, const Cpu& cpu) {
    const Tensor& input = args.inputs[0];
    return
        [blocks = RowBlocks<T>(input, cpu), x = input.data<T>(), gamma = args.inputs[1].data<T>(),
         gradient = args.inputs[2].data<T>(), mean = args.inputs[3].data<T>(),
         variance = args.inputs[4].data<T>(), of_x = args.outputs[0].data<T>(),
         of_gamma = args.outputs[1].data<T>(), of_beta = args.outputs[2].data<T>(),
         terms = Tensor::filled(input.type().with_shape({4, input.shape().back()}), 0),
         epsilon = static_cast<T>(args.node.attrs.number("epsilon"))] {
          const int64_t columns = blocks.columns;
          const auto rows = static_cast<T>(blocks.rows);
          T* scale = terms.data<T>();
          T* slope = scale + columns;
          T* offset = slope + columns;
          const T* zeros = offset + columns;
          const T* sums = blocks.deviations(gradient, zeros, x, mean);
          for (int64_t i = 0; i < columns; ++i) {
            const T precision = 1 / std::sqrt(variance[i] + epsilon);
            of_beta[i] = sums[i];
            of_gamma[i] = rows > 0 ? sums[columns + i] * precision : 0;
            scale[i] = gamma[i] * precision;
            slope[i] = -scale[i] * precision * of_gamma[i] / rows;
            offset[i] = -scale[i] * of_beta[i] / rows;
          }
          blocks.for_each([&](int64_t first, int64_t count, T*) {
            blocks.loops().combine_columns({x + first, mean, slope, offset, gradient + first, scale,
                                            of_x + first, count, columns});
          });
        };
  }
};

template <typename T>
struct LayerNorm {
  static Kernel bind(const KernelArgs& args, const Cpu& cpu) {
    return [blocks = RowBlocks<T>(args.inputs[0], cpu), x = args.inputs[0].data<T>(),
            gamma = args.inputs[1].raw(), beta = args.inputs[2].raw(),
            y = args.outputs[0].data<T>(), epsilon = args.node.attrs.number("epsilon")] {
      blocks.for_each([&](int64_t first, int64_t count, T*) {
        blocks.loops().layer_norm(
            {x + first, gamma, beta, y + first, count, blocks.columns, epsilon, nullptr, nullptr});
      });
    };
  }
};

template <typename T>
struct LayerNormGradient {
  static Kernel bind(const KernelArgs& args, const Cpu& cpu) {
    return [blocks = RowBlocks<T>(args.inputs[0], cpu), x = args.inputs[0].data<T>(),
            gamma = args.inputs[1].raw(), gradient = args.inputs[2].data<T>(),
            of_x = args.outputs[0].data<T>(), of_gamma = args.outputs[1].data<T>(),
            of_beta = args.outputs[2].data<T>(), epsilon = args.node.attrs.number("epsilon")] {
      const int64_t columns = blocks.columns;
      blocks.for_each([&](int64_t first, int64_t count, T* sums) {
        std::fill_n(sums, 2 * columns, 0);
        blocks.loops().layer_norm_gradient({x + first, gamma, gradient + first, of_x + first, count,
                                            columns, epsilon, sums, sums + columns});
      });
      const T* totals = blocks.totals();
      std::copy_n(totals, columns, of_gamma);
      std::copy_n(totals + columns, columns, of_beta);
    };
  }
};

template <template <typename> typename Op>
Kernel bind_for_dtype(const KernelArgs& args, const Cpu& cpu) {
  return visit_float(args.inputs[0].dtype(),
                     [&](auto zero) { return Op<decltype(zero)>::bind(args, cpu); });
}

}  // namespace

void register_normalization_kernels(KernelFactories& factories) {
  factories["BatchNorm"] = bind_for_dtype<BatchNorm>;
  factories["BatchNormGrad"] = bind_for_dtype<BatchNormGradient>;
  factories["LayerNorm"] = bind_for_dtype<LayerNorm>;
  factories["LayerNormGrad"] = bind_for_dtype<LayerNormGradient>;
}

}  // namespace tenterhook
