#include <cstring>
#include <limits>
#include <vector>

#include "core/copy.h"
#include "cpu/kernels.h"

namespace tenterhook {
namespace {

void check_ids(const Ids& ids, int64_t limit, bool allows_negative, const std::string& table = {}) {
  for (int64_t i = 0; i < ids.count(); ++i) {
    if (const DataProblem problem = id_problem(ids[i], limit, allows_negative)) {
      fail_with(problem, table);
    }
  }
}

Kernel bind_gather(const KernelArgs& args, const Cpu& /*cpu*/) {
  const Tensor& table = args.inputs[0];
  const AxisSplit split = split_at_axis(args.node);
  // The rows of a large table miss the cache, so later ones are asked for early.
  constexpr int64_t kAhead = 16;
  return
      [split, is_large = table.bytes() > (int64_t{1} << 17), name = table_name_of(args.node),
       ids = Ids(args.inputs[1]), item = split.inner * size_of(table.dtype()), from = table.raw(),
       out = args.outputs[0].raw(), skips_negative = args.node.attrs.flag("skips_negative")] {
        check_ids(ids, split.length, skips_negative, name);
        with_copier(item, [=](auto copy) {
          std::byte* to = out;
          for (int64_t outer = 0; outer < split.outer; ++outer) {
            const std::byte* block = from + outer * split.length * item;
            for (int64_t i = 0; i < ids.count(); ++i, to += item) {
              if (is_large && i + kAhead < ids.count() && ids[i + kAhead] >= 0) {
                __builtin_prefetch(block + ids[i + kAhead] * item);
                __builtin_prefetch(block + ids[i + kAhead] * item + item / 2);
              }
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

// Finds repeats with an open-addressed hash table, so that the cost does not depend on the size of
// the table that the ids index.
class SumRepeatedRows {
 public:
  SumRepeatedRows(const KernelArgs& args, const Cpu& cpu)
      : rows_(args.inputs[0]),
        ids_(args.inputs[1]),
        sums_(args.outputs[0]),
        distinct_(args.outputs[1].data<int64_t>()),
        add_(cpu.table(rows_.dtype()).binary("Add").both) {
    require(ids_.count() <= std::numeric_limits<int32_t>::max(), "Can't sum over 2^31 - 1 rows.");
    while ((int64_t{1} << bits_) < 4 * ids_.count()) ++bits_;
    slots_.resize(size_t{1} << bits_);
    places_.resize(ids_.count());
  }

  void run() {
    find_places();
    std::memset(sums_.raw(), 0, sums_.bytes());
    visit_float(rows_.dtype(), [this](auto zero) { add_rows<decltype(zero)>(); });
  }

 private:
  void find_places() {
    const Ids ids = ids_;
    const int shift = 64 - bits_;
    std::fill(slots_.begin(), slots_.end(), -1);
    int32_t found = 0;
    for (int64_t i = 0; i < ids.count(); ++i) {
      const int64_t id = ids[i];
      places_[i] = -1;
      if (id < 0) continue;
      // Written as if the id were new, since a branch on that would be guessed wrong.
      distinct_[found] = id;
      uint64_t slot = (static_cast<uint64_t>(id) * 0x9e3779b97f4a7c15) >> shift;
      const auto place_in = [&] {
        return std::min(static_cast<uint32_t>(slots_[slot]), static_cast<uint32_t>(found));
      };
      while (distinct_[place_in()] != id) slot = (slot + 1) & (slots_.size() - 1);
      places_[i] = slots_[slot] = static_cast<int32_t>(place_in());
      found += places_[i] == found;
    }
    std::fill(distinct_ + found, distinct_ + ids.count(), -1);
  }

  template <typename T>
  void add_rows() const {
    const int64_t width = rows_.elements() / ids_.count();
    const T* from = rows_.data<T>();
    for (const int32_t place : places_) {
      T* sum = sums_.data<T>() + std::max(place, 0) * width;
      // A vector that is read just after a part of it was written would stall.
      if (place >= 0 && width < 8) {
        for (int64_t j = 0; j < width; ++j) sum[j] += from[j];
      } else if (place >= 0) {
        add_(sum, from, sum, width);
      }
      from += width;
    }
  }

  Tensor rows_;
  Ids ids_;
  Tensor sums_;
  int64_t* distinct_;
  BinarySpan add_;
  int bits_ = 1;
  /// For each slot of the hash table, and for each row: a position in the outputs, or -1.
  std::vector<int32_t> slots_;
  std::vector<int32_t> places_;
};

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
  factories["SumRepeatedRows"] = bind_object<SumRepeatedRows>;
  factories["OneHot"] = bind_one_hot;
}

}  // namespace tenterhook
