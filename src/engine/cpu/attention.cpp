#include <cstring>
#include <limits>

#include "cpu/attention_tiles.h"
#include "cpu/product.h"
#include "cpu/scratch.h"

// The scores exist one tile at a time. The forward pass rescales its sums whenever a query meets a
// larger product, and the backward pass computes each tile again.

namespace tenterhook {
namespace {

/// A tensor of shape (batch, time, heads, size), as a matrix for each head of each example.
struct Heads {
  explicit Heads(const Tensor& tensor)
      : elements(tensor),
        time(tensor.shape()[1]),
        size(tensor.shape()[3]),
        stride(tensor.shape()[2] * size),
        example_stride(tensor.shape()[0] == 1 ? 0 : time * stride) {}

  std::byte* at(const ScoreTile& tile, int64_t row) const {
    return elements.at(tile.example * example_stride + row * stride + tile.head * size);
  }
  MatrixView from(const ScoreTile& tile, int64_t row) const { return {at(tile, row), stride, 1}; }

  Cursor elements;
  int64_t time;
  int64_t size;
  int64_t stride;
  int64_t example_stride;
};

/// The parts of one thread's scratch.
struct TileMemory {
  static constexpr int64_t kLine = ScoreTile::kMostQueries;

  static int64_t tile_room(const Heads& value) {
    return std::min(value.time, ScoreTile::kMostKeys) * ScoreTile::kStride;
  }
  static int64_t packed_room(const Heads& heads) {
    return round_up(heads.size, kPackingGranule) * kLine;
  }
  static int64_t room(const Heads& query, const Heads& value) {
    return 3 * tile_room(value) + 3 * kLine + packed_room(query) + packed_room(value);
  }

  TileMemory(const Cursor& memory, const Heads& query, const Heads& value)
      : products(memory.data),
        slopes(products + tile_room(value) * memory.step),
        kept(slopes + tile_room(value) * memory.step),
        peaks(kept + tile_room(value) * memory.step),
        sums(peaks + kLine * memory.step),
        adjustments(sums + kLine * memory.step),
        packed_queries(adjustments + kLine * memory.step),
        packed_gradient(packed_queries + packed_room(query) * memory.step) {}

  std::byte* products;
  std::byte* slopes;
  std::byte* kept;
  std::byte* peaks;
  std::byte* sums;
  std::byte* adjustments;
  std::byte* packed_queries;
  std::byte* packed_gradient;
};

/// What both directions share. `out` and `statistics` are the outputs of Attention.
class AttentionKernel {
 public:
  AttentionKernel(const KernelArgs& args, const Cpu& cpu, const Tensor& out,
                  const Tensor& statistics)
      : dtype_(out.dtype()),
        table_(cpu.table(dtype_)),
        filter_(args),
        scale_(args.node.attrs.number("scale")),
        query_(args.inputs[0]),
        key_(args.inputs[1]),
        value_(args.inputs[2]),
        out_(out),
        statistics_(statistics),
        heads_(out.shape()[2]),
        all_heads_(out.shape()[0] * heads_),
        query_blocks_(divide_up(query_.time, ScoreTile::kMostQueries)),
        threads_(threads_for_product(cpu, 2 * out.elements(), key_.time)),
        scratch_(threads_, {dtype_, {TileMemory::room(query_, value_)}}) {}

 protected:
  /// Calls `body(item, memory)` for `count` items, each of about `scores` scores.
  template <typename Body>
  void for_each_item(int64_t count, int64_t scores, const Body& body) {
    parallel_chunks(threads_, count, rows_per_task(scores), [&](int64_t first, int64_t items) {
      const Scratch::Lease lease(scratch_);
      const TileMemory memory(Cursor(lease.buffer()), query_, value_);
      for (int64_t item = first; item < first + items; ++item) body(item, memory);
    });
  }

  ScoreTile block_of(int64_t head, int64_t block) const {
    const int64_t first = block * ScoreTile::kMostQueries;
    return {head / heads_, head % heads_, first,
            std::min(ScoreTile::kMostQueries, query_.time - first)};
  }

  /// Moves `tile` through the keys that its queries may see. With none, there is one empty tile.
  template <typename Body>
  void for_each_tile(ScoreTile tile, const Body& body) const {
    const int64_t end = filter_.keys_in_reach(tile.first_query + tile.queries);
    do {
      tile.keys = std::min(ScoreTile::kMostKeys, end - tile.first_key);
      body(tile);
      tile.first_key += ScoreTile::kMostKeys;
    } while (tile.first_key < end);
  }

  /// The product that fills `to` with a tile's rows of something times its rows of `of_queries`.
  GemmArgs against_queries(const Heads& of_queries, const ScoreTile& tile, void* packed,
                           void* to) const {
    MatrixView turned{of_queries.at(tile, tile.first_query), 1, of_queries.stride};
    const bool packs = table_.pack != nullptr;
    if (packs) {
      table_.pack(turned, of_queries.size, tile.queries, packed);
      turned.data = packed;
    }
    return {0,       tile.queries, of_queries.size, {},    turned, to, ScoreTile::kStride,
            nullptr, false,        nullptr,         false, packs};
  }

  void fill_tile(GemmArgs product, const Heads& of_keys, const ScoreTile& tile) const {
    product.rows = tile.keys;
    product.a = of_keys.from(tile, tile.first_key);
    table_.gemm(product);
  }

  /// Computes a tile's products, and gives the arguments of the loop that weighs them.
  ScoreTileArgs score(const GemmArgs& product, const ScoreTile& tile,
                      const TileMemory& memory) const {
    fill_tile(product, key_, tile);
    filter_.hide(tile, memory.products);
    return {memory.products,    filter_.draw_kept(tile, memory.kept),
            tile.keys,          tile.queries,
            ScoreTile::kStride, scale_,
            memory.peaks,       memory.sums,
            memory.adjustments, memory.slopes};
  }

  /// Adds to each query's row of `to` the keys' rows of `from`, under the tile of `weights`.
  void sum_over_keys(const void* weights, const ScoreTile& tile, const Heads& from,
                     const Heads& to) const {
    table_.gemm({tile.queries,
                 to.size,
                 tile.keys,
                 {weights, 1, ScoreTile::kStride},
                 from.from(tile, tile.first_key),
                 to.at(tile, tile.first_query),
                 to.stride,
                 nullptr,
                 false,
                 nullptr,
                 tile.first_key > 0});
  }

  /// `line` is 0 for the peaks and 1 for the sums.
  std::byte* statistics_at(const ScoreTile& tile, int64_t line) const {
    return statistics_.at(((tile.example * heads_ + tile.head) * 2 + line) * query_.time +
                          tile.first_query);
  }

  StridedRowsArgs output_rows(const ScoreTile& tile, const TileMemory& memory) const {
    return {out_.at(tile, tile.first_query),
            nullptr,
            tile.queries,
            out_.size,
            out_.stride,
            memory.adjustments};
  }

  DType dtype_;
  const KernelTable& table_;
  ScoreFilter filter_;
  double scale_;
  Heads query_;
  Heads key_;
  Heads value_;
  Heads out_;
  Cursor statistics_;
  int64_t heads_;
  int64_t all_heads_;
  int64_t query_blocks_;
  int threads_;
  Scratch scratch_;
};

class AttentionForward : AttentionKernel {
 public:
  AttentionForward(const KernelArgs& args, const Cpu& cpu)
      : AttentionKernel(args, cpu, args.outputs[0], args.outputs[1]) {}

  void run() {
    for_each_item(all_heads_ * query_blocks_,
                  std::min(query_.time, ScoreTile::kMostQueries) * key_.time,
                  [this](int64_t item, const TileMemory& memory) {
                    run_block(block_of(item / query_blocks_, item % query_blocks_), memory);
                  });
  }

 private:
  void run_block(const ScoreTile& block, const TileMemory& memory) const {
    visit_float(dtype_, [&](auto zero) {
      using T = decltype(zero);
      std::fill_n(reinterpret_cast<T*>(memory.peaks), TileMemory::kLine,
                  -std::numeric_limits<T>::infinity());
      std::fill_n(reinterpret_cast<T*>(memory.sums), TileMemory::kLine, zero);
    });
    const GemmArgs product = against_queries(query_, block, memory.packed_queries, memory.products);
    for_each_tile(block, [&](const ScoreTile& tile) {
      table_.layers.weigh_scores(score(product, tile, memory));
      if (tile.first_key > 0) table_.layers.scale_rows(output_rows(tile, memory));
      sum_over_keys(memory.products, tile, value_, out_);
    });
    visit_float(dtype_, [&](auto zero) {
      using T = decltype(zero);
      const auto* sums = reinterpret_cast<const T*>(memory.sums);
      std::transform(sums, sums + block.queries, reinterpret_cast<T*>(memory.adjustments),
                     [](T sum) { return sum == 0 ? 0 : 1 / sum; });
    });
    table_.layers.scale_rows(output_rows(block, memory));
    std::memcpy(statistics_at(block, 0), memory.peaks, block.queries * statistics_.step);
    std::memcpy(statistics_at(block, 1), memory.sums, block.queries * statistics_.step);
  }
};

// Every block of queries adds to the same keys, so a task takes whole heads.
class AttentionBackward : AttentionKernel {
 public:
  AttentionBackward(const KernelArgs& args, const Cpu& cpu)
      : AttentionKernel(args, cpu, args.inputs.end()[-3], args.inputs.end()[-2]),
        gradient_(args.inputs.back()),
        of_query_(args.outputs[0]),
        of_key_(args.outputs[1]),
        of_value_(args.outputs[2]) {}

  void run() {
    for_each_item(all_heads_, query_.time * key_.time,
                  [this](int64_t head, const TileMemory& memory) {
                    clear_unseen(block_of(head, 0));
                    // The last block sees the most keys, so it starts all their sums.
                    for (int64_t block = query_blocks_ - 1; block >= 0; --block) {
                      run_block(block_of(head, block), memory);
                    }
                  });
  }

 private:
  void clear_unseen(const ScoreTile& head) const {
    const int64_t seen = query_.time == 0 ? 0 : filter_.keys_in_reach(query_.time);
    for (int64_t key = seen; key < key_.time; ++key) {
      for (const Heads* of : {&of_key_, &of_value_}) {
        std::memset(of->at(head, key), 0, of->size * of->elements.step);
      }
    }
  }

  /// Adds to each key's row of `to` the queries' rows of `from`, under the tile of `weights`.
  void sum_over_queries(const void* weights, const ScoreTile& tile, const Heads& from,
                        const Heads& to) const {
    table_.gemm({tile.keys,
                 to.size,
                 tile.queries,
                 {weights, ScoreTile::kStride, 1},
                 from.from(tile, tile.first_query),
                 to.at(tile, tile.first_key),
                 to.stride,
                 nullptr,
                 false,
                 nullptr,
                 tile.first_query + tile.queries < query_.time});
  }

  void run_block(const ScoreTile& block, const TileMemory& memory) const {
    std::memcpy(memory.peaks, statistics_at(block, 0), block.queries * statistics_.step);
    std::memcpy(memory.sums, statistics_at(block, 1), block.queries * statistics_.step);
    // The weighted mean of a query's slopes is its output times that output's gradient.
    StridedRowsArgs means = output_rows(block, memory);
    means.other_rows = gradient_.at(block, block.first_query);
    table_.layers.dot_rows(means);
    const GemmArgs product = against_queries(query_, block, memory.packed_queries, memory.products);
    const GemmArgs slopes =
        against_queries(gradient_, block, memory.packed_gradient, memory.slopes);
    for_each_tile(block, [&](const ScoreTile& tile) {
      fill_tile(slopes, value_, tile);
      table_.layers.weigh_scores_gradient(score(product, tile, memory));
      sum_over_queries(memory.products, tile, gradient_, of_value_);
      sum_over_queries(memory.slopes, tile, query_, of_key_);
      sum_over_keys(memory.slopes, tile, key_, of_query_);
    });
  }

  Heads gradient_;
  Heads of_query_;
  Heads of_key_;
  Heads of_value_;
};

}  // namespace

void register_attention_kernels(KernelFactories& factories) {
  factories["Attention"] = bind_object<AttentionForward>;
  factories["AttentionGrad"] = bind_object<AttentionBackward>;
}

}  // namespace tenterhook
