#include <cstring>
#include <vector>

#include "core/copy.h"
#include "cpu/kernels.h"

namespace tenterhook {
namespace {

void check_ids(const Ids& ids, int64_t limit, bool allows_negative, const std::string& table = {}) {
  for (int64_t i = 0; i < ids.count(); ++i) {
    if ((allows_negative || ids[i] >= 0) && ids[i] < limit) continue;
    fail_with({DataProblem::Kind::kId, ids[i], limit - 1}, table);
  }
}

Kernel bind_gather(const KernelArgs& args, const Cpu& /*cpu*/) {
  const Tensor& table = args.inputs[0];
  const AxisSplit split = split_at_axis(args.node);
  return [split, name = table_name_of(args.node), ids = Ids(args.inputs[1]),
          item = split.inner * size_of(table.dtype()), from = table.raw(),
          out = args.outputs[0].raw(), skips_negative = args.node.attrs.flag("skips_negative")] {
    check_ids(ids, split.length, skips_negative, name);
    with_copier(item, [=](auto copy) {
      std::byte* to = out;
      for (int64_t outer = 0; outer < split.outer; ++outer) {
        const std::byte* block = from + outer * split.length * item;
        for (int64_t i = 0; i < ids.count(); ++i, to += item) {
          if (ids[i] < 0) {
            std::memset(to, 0, item);
          } else {
            copy(to, block + ids[i] * item);
          }
        }
      }
    });
  };
}

Kernel bind_scatter_add(const KernelArgs& args, const Cpu& cpu) {
  const Tensor& out = args.outputs[0];
  const AxisSplit split = split_at(out.shape(), axis_of(args.node, out.shape().rank()));
  return [split, ids = Ids(args.inputs[1]), item = split.inner * size_of(out.dtype()),
          add = cpu.table(out.dtype()).binary("Add").both, slices = args.inputs[0].raw(),
          sums = out.raw(), bytes = out.bytes()] {
    check_ids(ids, split.length, true);
    std::memset(sums, 0, bytes);
    const std::byte* from = slices;
    for (int64_t outer = 0; outer < split.outer; ++outer) {
      for (int64_t i = 0; i < ids.count(); ++i, from += item) {
        if (ids[i] < 0) continue;
        std::byte* to = sums + (outer * split.length + ids[i]) * item;
        add(to, from, to, split.inner);
      }
    }
  };
}

// Finds repeats with an open-addressed hash table of output positions, so that the cost does not
// depend on the size of the table that the ids index.
Kernel bind_sum_repeated_rows(const KernelArgs& args, const Cpu& cpu) {
  const Tensor& rows = args.inputs[0];
  const Ids ids(args.inputs[1]);
  int bits = 1;
  while ((int64_t{1} << bits) < 2 * ids.count()) ++bits;
  return [=, places = Tensor({DType::kInt64, {int64_t{1} << bits}}), from = rows.raw(),
          item = rows.bytes() / ids.count(), width = rows.elements() / ids.count(),
          add = cpu.table(rows.dtype()).binary("Add").both, sums = args.outputs[0].raw(),
          distinct = args.outputs[1].data<int64_t>()] {
    auto* place_of = places.data<int64_t>();
    std::fill_n(place_of, places.elements(), -1);
    int64_t found = 0;
    for (int64_t i = 0; i < ids.count(); ++i) {
      if (ids[i] < 0) continue;
      uint64_t slot = (static_cast<uint64_t>(ids[i]) * 0x9e3779b97f4a7c15) >> (64 - bits);
      while (place_of[slot] >= 0 && distinct[place_of[slot]] != ids[i]) {
        slot = (slot + 1) & (places.elements() - 1);
      }
      if (place_of[slot] >= 0) {
        std::byte* sum = sums + place_of[slot] * item;
        add(sum, from + i * item, sum, width);
      } else {
        place_of[slot] = found;
        distinct[found] = ids[i];
        std::memcpy(sums + found++ * item, from + i * item, item);
      }
    }
    std::fill(distinct + found, distinct + ids.count(), -1);
    std::memset(sums + found * item, 0, (ids.count() - found) * item);
  };
}

Kernel bind_one_hot(const KernelArgs& args, const Cpu& /*cpu*/) {
  return visit_dtype(args.outputs[0].dtype(), [&args](auto zero) -> Kernel {
    using T = decltype(zero);
    return [ids = Ids(args.inputs[0]), depth = args.outputs[0].shape().back(),
            out = args.outputs[0].data<T>()] {
      std::fill_n(out, ids.count() * depth, T{0});
      for (int64_t i = 0; i < ids.count(); ++i) {
        if (ids[i] >= 0 && ids[i] < depth) out[i * depth + ids[i]] = 1;
      }
    };
  });
}

}  // namespace

void register_indexing_kernels(KernelFactories& factories) {
  factories["Gather"] = bind_gather;
  factories["ScatterAdd"] = bind_scatter_add;
  factories["SumRepeatedRows"] = bind_sum_repeated_rows;
  factories["OneHot"] = bind_one_hot;
}

}  // namespace tenterhook
