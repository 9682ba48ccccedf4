#include "core/strided.h"
#include "cuda/kernels/kernels.h"

namespace tenterhook::gpu {
namespace {

struct alignas(16) Bytes16 {
  uint64_t low;
  uint64_t high;
};

uint64_t bits_of(const void* address) { return reinterpret_cast<uintptr_t>(address); }

/// Calls `visitor` with the widest word that divides `bits`: every address and size, or-ed
/// together.
template <typename Visitor>
void visit_word(uint64_t bits, const Visitor& visitor) {
  const int64_t alignment = alignment_of(bits, sizeof(Bytes16));
  if (alignment == sizeof(Bytes16)) return visitor(Bytes16{});
  alignment >= 4 ? visitor(uint32_t{}) : visitor(uint8_t{});
}

/// Its sizes and strides are in bytes, like those of the functions that use it.
template <typename Word>
struct Words {
  static constexpr int64_t kSize = sizeof(Word);

  static void clear(KernelBuilder& build, Word* to, int64_t bytes) {
    build.elements(bytes / kSize, [=] TENTERHOOK_HOST_DEVICE(int64_t i) { to[i] = Word{}; });
  }

  static void copy_rows(KernelBuilder& build, Word* to, int64_t to_stride, const Word* from,
                        int64_t from_stride, int64_t rows, int64_t row_bytes) {
    const int64_t width = row_bytes / kSize;
    build.elements(rows * width, [=] TENTERHOOK_HOST_DEVICE(int64_t i) {
      const int64_t row = i / width;
      const int64_t column = i - row * width;
      to[row * (to_stride / kSize) + column] = from[row * (from_stride / kSize) + column];
    });
  }

  static void gather_rows(KernelBuilder& build, Word* to, const Word* from, Ids ids,
                          TableLayout layout) {
    const int64_t width = layout.row_bytes / kSize;
    build.elements(layout.tables * ids.count() * width, [=] TENTERHOOK_HOST_DEVICE(int64_t i) {
      const int64_t row = i / width;
      const int64_t id = ids[row % ids.count()];
      const int64_t start = row / ids.count() * layout.table_stride + id * layout.row_stride;
      to[i] = id < 0 ? Word{} : from[start / kSize + i % width];
    });
  }
};

template <typename T>
void copy_elements(KernelBuilder& build, T* to, const T* from, const Shape& shape,
                   const Strides& strides) {
  const StridedRuns<1> runs(shape, {strides});
  build.elements(shape.elements(), [=] TENTERHOOK_HOST_DEVICE(int64_t i) {
    to[i] = from[runs.offsets_of_element(i)[0]];
  });
}

/// Fills a tensor of `type` in order, from elements that are read with `strides`.
void copy_strided(KernelBuilder& build, void* to, const void* from, const TensorType& type,
                  const Strides& strides) {
  visit_dtype(type.dtype, [&](auto zero) {
    using T = decltype(zero);
    copy_elements(build, static_cast<T*>(to), static_cast<const T*>(from), type.shape, strides);
  });
}

void bind_broadcast(const KernelArgs& args, KernelBuilder& build) {
  const Tensor& out = args.outputs[0];
  copy_strided(build, out.raw(), args.inputs[0].raw(), out.type(),
               broadcast_strides(args.inputs[0].shape(), out.shape().rank()));
}

void bind_transpose(const KernelArgs& args, KernelBuilder& build) {
  transpose(build, args.outputs[0].raw(), args.inputs[0].raw(), args.inputs[0].type(),
            args.node.attrs.integers("order"));
}

void bind_slice(const KernelArgs& args, KernelBuilder& build) {
  const Tensor& x = args.inputs[0];
  const AxisSplit split = split_at_axis(args.node);
  const int64_t item = split.inner * size_of(x.dtype());
  const int64_t bytes = args.node.attrs.integer("size") * item;
  copy_rows(build, args.outputs[0].raw(), bytes, x.raw() + args.node.attrs.integer("begin") * item,
            split.length * item, split.outer, bytes);
}

void bind_concat(const KernelArgs& args, KernelBuilder& build) {
  const Tensor& out = args.outputs[0];
  const int64_t rows = split_at_axis(args.node).outer;
  std::byte* to = out.raw();
  for (const Tensor& part : args.inputs) {
    const int64_t bytes = part.bytes() / rows;
    copy_rows(build, to, out.bytes() / rows, part.raw(), bytes, rows, bytes);
    to += bytes;
  }
}

void bind_snapshot(const KernelArgs& args, KernelBuilder& build) {
  copy(build, args.outputs[0].raw(), args.inputs[0].raw(), args.inputs[0].bytes());
}

}  // namespace

void clear(KernelBuilder& build, void* memory, int64_t bytes) {
  visit_word(bits_of(memory) | bytes, [&](auto word) {
    using Word = decltype(word);
    Words<Word>::clear(build, static_cast<Word*>(memory), bytes);
  });
}

void copy_rows(KernelBuilder& build, void* to, int64_t to_stride, const void* from,
               int64_t from_stride, int64_t rows, int64_t row_bytes) {
  visit_word(bits_of(to) | bits_of(from) | to_stride | from_stride | row_bytes, [&](auto word) {
    using Word = decltype(word);
    Words<Word>::copy_rows(build, static_cast<Word*>(to), to_stride, static_cast<const Word*>(from),
                           from_stride, rows, row_bytes);
  });
}

void gather_rows(KernelBuilder& build, void* to, const void* from, const Ids& ids,
                 const TableLayout& layout) {
  const int64_t sizes = layout.table_stride | layout.row_stride | layout.row_bytes;
  visit_word(bits_of(to) | bits_of(from) | sizes, [&](auto word) {
    using Word = decltype(word);
    Words<Word>::gather_rows(build, static_cast<Word*>(to), static_cast<const Word*>(from), ids,
                             layout);
  });
}

void transpose(KernelBuilder& build, void* to, const void* from, const TensorType& type,
               const Integers& order) {
  Shape shape;
  for (const int64_t axis : order) shape.push_back(type.shape[static_cast<int>(axis)]);
  copy_strided(build, to, from, type.with_shape(shape), transposed_strides(type.shape, order));
}

void register_movement_kernels(KernelFactories& factories) {
  factories["BroadcastTo"] = bind_broadcast;
  factories["Transpose"] = bind_transpose;
  factories["Slice"] = bind_slice;
  factories["Concat"] = bind_concat;
  factories["Snapshot"] = bind_snapshot;
}

}  // namespace tenterhook::gpu
