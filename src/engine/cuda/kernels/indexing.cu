#include <limits>

#include "core/error.h"
#include "cuda/kernels/kernels.h"

namespace tenterhook::gpu {
namespace {

void check_ids(KernelBuilder& build, Ids ids, int64_t limit, bool allows_negative,
               const std::string& table_name) {
  build.check(
      ids.count(),
      [=] TENTERHOOK_HOST_DEVICE(int64_t i) { return id_problem(ids[i], limit, allows_negative); },
      table_name);
}

void bind_gather(const KernelArgs& args, KernelBuilder& build) {
  const AxisSplit split = split_at_axis(args.node);
  const Ids ids(args.inputs[1]);
  const int64_t item = split.inner * size_of(args.inputs[0].dtype());
  check_ids(build, ids, split.length, args.node.attrs.flag("skips_negative"),
            table_name_of(args.node));
  gather_rows(build, args.outputs[0].raw(), args.inputs[0].raw(), ids,
              {split.outer, split.length * item, item, item});
}

/// Ids in ascending order, with equal ones in their own order and the negative ones last.
struct SortedIds {
  static constexpr uint64_t kNegative = ~uint64_t{0};

  const uint64_t* ids;
  const int32_t* positions;
  int64_t count;

  constexpr bool starts_group(int64_t j) const {
    return ids[j] != kNegative && (j == 0 || ids[j - 1] != ids[j]);
  }
};

SortedIds sort_ids(KernelBuilder& build, Ids ids) {
  const int64_t count = ids.count();
  require(count <= std::numeric_limits<int32_t>::max(), "The GPU can sum at most 2^31 - 1 rows.");
  auto* keys = build.scratch<uint64_t>(count);
  auto* positions = build.scratch<int32_t>(count);
  build.elements(count, [=] TENTERHOOK_HOST_DEVICE(int64_t i) {
    // A negative id becomes kNegative. Written as a conditional, this hangs nvcc 12.0 and 12.4.
    keys[i] = static_cast<uint64_t>(ids[i]) | static_cast<uint64_t>(ids[i] >> 63);
    positions[i] = static_cast<int32_t>(i);
  });
  const SortedPairs pairs{keys, positions, build.scratch<uint64_t>(count),
                          build.scratch<int32_t>(count), count};
  Context* context = &build.context();
  const int64_t bytes = context->driver().sort(pairs, nullptr, 0);
  void* workspace = build.workspace(bytes);
  build.add([=] { context->driver().sort(pairs, workspace, bytes); });
  return {pairs.sorted_keys, pairs.sorted_values, count};
}

/// Sums the rows that have the same id, in each of `tables` matrices. An id may fill most of a
/// batch, as padding does, so a group is summed in pieces first.
template <typename T>
struct GroupSums {
  static constexpr int64_t kPiece = 64;

  static GroupSums of(KernelBuilder& build, const T* rows, SortedIds sorted, int64_t tables,
                      int64_t width) {
    const int64_t count = sorted.count;
    T* pieces = build.scratch<T>(tables * count * width);
    build.elements(tables * count * width, [=] TENTERHOOK_HOST_DEVICE(int64_t i) {
      const int64_t j = i / width % count;
      if (j % kPiece != 0 && !sorted.starts_group(j)) return;
      const T* column = rows + (i - j * width);
      T sum = column[sorted.positions[j] * width];
      for (int64_t k = j + 1; k < count && k % kPiece != 0 && sorted.ids[k] == sorted.ids[j]; ++k) {
        sum += column[sorted.positions[k] * width];
      }
      pieces[i] = sum;
    });
    return {pieces, sorted, width};
  }

  /// For element `i` of the sorted rows, in the row `j` that starts a group.
  constexpr T total(int64_t i, int64_t j) const {
    T sum = pieces[i];
    for (int64_t k = round_up(j + 1, kPiece); k < sorted.count && sorted.ids[k] == sorted.ids[j];
         k += kPiece) {
      sum += pieces[i + (k - j) * width];
    }
    return sum;
  }

  const T* pieces;
  SortedIds sorted;
  int64_t width;
};

template <typename T>
struct ScatterAdd {
  static void bind(const KernelArgs& args, KernelBuilder& build) {
    const Shape& shape = args.outputs[0].shape();
    const AxisSplit split = split_at(shape, axis_of(args.node, shape.rank()));
    const Ids ids(args.inputs[1]);
    T* out = args.outputs[0].data<T>();
    check_ids(build, ids, split.length, true, "");
    clear(build, out, args.outputs[0].bytes());
    if (ids.count() == 0) return;
    const SortedIds sorted = sort_ids(build, ids);
    const auto sums =
        GroupSums<T>::of(build, args.inputs[0].data<T>(), sorted, split.outer, split.inner);
    build.elements(args.inputs[0].elements(), [=] TENTERHOOK_HOST_DEVICE(int64_t i) {
      const int64_t j = i / split.inner % sorted.count;
      if (!sorted.starts_group(j)) return;
      const int64_t table = i / split.inner / sorted.count;
      const int64_t row = table * split.length + static_cast<int64_t>(sorted.ids[j]);
      out[row * split.inner + i % split.inner] = sums.total(i, j);
    });
  }
};

/// For the first row of each id, how many distinct ids came before it.
const int32_t* rank_by_first_appearance(KernelBuilder& build, SortedIds sorted) {
  const int64_t count = sorted.count;
  auto* is_first = build.scratch<int32_t>(count);
  auto* ranks = build.scratch<int32_t>(count);
  build.elements(count, [=] TENTERHOOK_HOST_DEVICE(int64_t j) {
    is_first[sorted.positions[j]] = sorted.starts_group(j) ? 1 : 0;
  });
  Context* context = &build.context();
  const int64_t bytes = context->driver().sum_earlier(is_first, ranks, count, nullptr, 0);
  void* workspace = build.workspace(bytes);
  build.add([=] { context->driver().sum_earlier(is_first, ranks, count, workspace, bytes); });
  return ranks;
}

template <typename T>
struct SumRepeatedRows {
  static void bind(const KernelArgs& args, KernelBuilder& build) {
    const SortedIds sorted = sort_ids(build, Ids(args.inputs[1]));
    const int32_t* ranks = rank_by_first_appearance(build, sorted);
    const int64_t width = args.inputs[0].elements() / sorted.count;
    const auto sums = GroupSums<T>::of(build, args.inputs[0].data<T>(), sorted, 1, width);
    T* out = args.outputs[0].data<T>();
    auto* distinct = args.outputs[1].data<int64_t>();
    // Rows of no elements still have their ids.
    const int64_t lanes = std::max<int64_t>(width, 1);
    build.elements(sorted.count * lanes, [=] TENTERHOOK_HOST_DEVICE(int64_t i) {
      if (i % lanes == 0) distinct[i / lanes] = -1;
      if (width > 0) out[i] = 0;
    });
    build.elements(sorted.count * lanes, [=] TENTERHOOK_HOST_DEVICE(int64_t i) {
      const int64_t j = i / lanes;
      if (!sorted.starts_group(j)) return;
      const int64_t rank = ranks[sorted.positions[j]];
      if (i % lanes == 0) distinct[rank] = static_cast<int64_t>(sorted.ids[j]);
      if (width > 0) out[rank * width + i % width] = sums.total(i, j);
    });
  }
};

template <typename T>
void fill_one_hot(KernelBuilder& build, T* out, Ids ids, int64_t depth) {
  build.elements(ids.count() * depth, [=] TENTERHOOK_HOST_DEVICE(int64_t i) {
    out[i] = ids[i / depth] == i % depth ? 1 : 0;
  });
}

void bind_one_hot(const KernelArgs& args, KernelBuilder& build) {
  const Tensor& out = args.outputs[0];
  visit_dtype(out.dtype(), [&](auto zero) {
    fill_one_hot(build, out.data<decltype(zero)>(), Ids(args.inputs[0]), out.shape().back());
  });
}

}  // namespace

void check_each_in_range(KernelBuilder& build, DataProblem::Kind kind, const Tensor& values,
                         int64_t limit) {
  const auto* data = values.data<int32_t>();
  build.check(values.elements(), [=] TENTERHOOK_HOST_DEVICE(int64_t row) {
    return range_problem(kind, data[row], limit, row);
  });
}

void register_indexing_kernels(KernelFactories& factories) {
  factories["Gather"] = bind_gather;
  factories["ScatterAdd"] = for_floats<ScatterAdd>;
  factories["SumRepeatedRows"] = for_floats<SumRepeatedRows>;
  factories["OneHot"] = bind_one_hot;
}

}  // namespace tenterhook::gpu
