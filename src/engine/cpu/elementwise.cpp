#include <vector>

#include "core/strided.h"
#include "cpu/kernels.h"

namespace tenterhook {
namespace {

BinarySpan choose_span(const BinarySpans& spans, const Cursor& a, const Cursor& b) {
  if (a.step == 0) return spans.repeat_first;
  return b.step == 0 ? spans.repeat_second : spans.both;
}

struct ChainLink {
  UnarySpan unary;
  BinarySpan binary;
  Cursor first;
  Cursor second;
};

std::vector<ChainLink> chain_links(const KernelArgs& args, const KernelTable& table) {
  const Strings& ops = args.node.attrs.strings("ops");
  const Integers& sides = args.node.attrs.integers("sides");
  const Tensor& out = args.outputs[0];
  size_t next_input = 0;
  const auto take_input = [&] {
    const Tensor& input = args.inputs.at(next_input++);
    return Cursor(input, input.elements() == out.elements());
  };
  std::vector<ChainLink> links;
  for (size_t i = 0; i < ops.size(); ++i) {
    const Cursor running = i == 0 ? take_input() : Cursor(out);
    if (sides[i] == 0) {
      links.push_back({table.unary(ops[i].c_str()), nullptr, running, running});
      continue;
    }
    const Cursor other = take_input();
    const Cursor& first = sides[i] == 1 ? running : other;
    const Cursor& second = sides[i] == 1 ? other : running;
    links.push_back(
        {nullptr, choose_span(table.binary(ops[i].c_str()), first, second), first, second});
  }
  return links;
}

}  // namespace

BinarySpans arithmetic_spans(const std::string& op, DType dtype, const Cpu& cpu) {
  return is_float(dtype) ? cpu.table(dtype).binary(op.c_str()) : integer_binary_spans(op, dtype);
}

Kernel bind_unary(UnarySpan span, const KernelArgs& args, const Cpu& cpu) {
  const Cursor x(args.inputs[0]);
  const Cursor out(args.outputs[0]);
  return [=, total = args.outputs[0].elements(), threads = cpu.threads] {
    parallel_chunks(threads, total, kElementsPerTask,
                    [&](int64_t first, int64_t count) { span(x.at(first), out.at(first), count); });
  };
}

Kernel bind_binary(const BinarySpans& spans, const KernelArgs& args, const Cpu& cpu) {
  const Shape& shape = args.outputs[0].shape();
  const StridedRuns<2> runs(shape, {broadcast_strides(args.inputs[0].shape(), shape.rank()),
                                    broadcast_strides(args.inputs[1].shape(), shape.rank())});
  const Cursor a(args.inputs[0], runs.step(0) != 0);
  const Cursor b(args.inputs[1], runs.step(1) != 0);
  const Cursor out(args.outputs[0]);
  const BinarySpan span = choose_span(spans, a, b);
  const int threads = cpu.threads;
  if (runs.runs() == 1) {
    return [=, total = runs.length()] {
      parallel_chunks(threads, total, kElementsPerTask, [&](int64_t first, int64_t count) {
        span(a.at(first), b.at(first), out.at(first), count);
      });
    };
  }
  return [=, size = size_of(args.inputs[0].dtype()), chunk = rows_per_task(runs.length())] {
    parallel_chunks(threads, runs.runs(), chunk, [&](int64_t first, int64_t count) {
      for (int64_t run = first; run < first + count; ++run) {
        const auto offsets = runs.offsets(run);
        span(a.data + offsets[0] * size, b.data + offsets[1] * size, out.at(run * runs.length()),
             runs.length());
      }
    });
  };
}

Kernel bind_elementwise(const KernelArgs& args, const Cpu& cpu) {
  const std::string& op = args.node.op.name;
  const DType dtype = args.outputs[0].dtype();
  if (args.inputs.size() == 2) return bind_binary(arithmetic_spans(op, dtype, cpu), args, cpu);
  return bind_unary(
      is_float(dtype) ? cpu.table(dtype).unary(op.c_str()) : integer_unary_span(op, dtype), args,
      cpu);
}

// Each tile of the output goes through the whole chain, in place, while it is in the first cache.
Kernel bind_elementwise_chain(const KernelArgs& args, const Cpu& cpu) {
  const Cursor out(args.outputs[0]);
  return [links = chain_links(args, cpu.table(args.outputs[0].dtype())), out,
          total = args.outputs[0].elements(), threads = cpu.threads] {
    parallel_chunks(threads, total, kElementsPerTask, [&](int64_t first, int64_t count) {
      constexpr int64_t kTile = 1024;
      for (int64_t at = first; at < first + count; at += kTile) {
        const int64_t tile = std::min(first + count - at, kTile);
        for (const ChainLink& link : links) {
          if (link.unary != nullptr) {
            link.unary(link.first.at(at), out.at(at), tile);
          } else {
            link.binary(link.first.at(at), link.second.at(at), out.at(at), tile);
          }
        }
      }
    });
  };
}

}  // namespace tenterhook
