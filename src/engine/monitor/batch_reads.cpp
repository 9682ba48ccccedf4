#include "monitor/batch_reads.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "core/error.h"
#include "data/device_batches.h"

namespace tenterhook {
namespace {

[[noreturn]] void fail_at_end() { fail(ErrorCode::kOutOfRange, "The input has no more batches."); }

}  // namespace

BatchRead::BatchRead(Graph& graph, std::shared_ptr<Iterator> iterator)
    : iterator_(std::move(iterator)), values_(declare_batch(graph, iterator_->layout())) {}

bool BatchRead::load(Session& session) {
  Device& device = *session.device();
  const std::vector<Tensor>& blocks = iterator_->source().blocks();
  std::vector<Tensor>& memory = device.accelerator() == nullptr ? memory_ : accelerator_memory_;
  while (memory.size() < blocks.size()) {
    memory.push_back(device.make_tensor(blocks[memory.size()].type()));
  }
  const int64_t rows = iterator_->next();
  for (size_t i = 0; i < memory.size() && rows > 0; ++i) {
    const Tensor block = first_rows(memory[i].view(blocks[i].type()), rows);
    device.upload(first_rows(blocks[i], rows), block);
    session.attach(values_.blocks[i], block);
  }
  return rows > 0;
}

BatchReads needed_reads(const BatchReads& reads, const Values& fetches, const Feeds& feeds) {
  if (reads.empty()) return {};
  const auto is_fed = [&feeds](const Value& value) {
    return std::any_of(feeds.begin(), feeds.end(),
                       [&value](const Feed& feed) { return feed.target == value; });
  };
  const std::vector<const Node*> nodes = dependencies(fetches, is_fed);
  const std::unordered_set<const Node*> computed(nodes.begin(), nodes.end());
  const auto is_computed = [&](const Value& block) { return computed.count(block.node.get()) > 0; };
  BatchReads needed;
  for (const auto& read : reads) {
    if (std::any_of(read->blocks().begin(), read->blocks().end(), is_computed))
      needed.push_back(read);
  }
  return needed;
}

bool load_batches(const BatchReads& reads, Session& session, Host& host) {
  for (auto read = reads.begin(); read != reads.end(); ++read) {
    if ((*read)->load(session)) continue;
    return_batches({reads.begin(), read}, host);
    return false;
  }
  return true;
}

void return_batches(const BatchReads& reads, Host& host) {
  for (const auto& read : reads) {
    const Iterator::Place place = read->iterator()->place();
    read->iterator()->move_to({place.seed, std::max<int64_t>(place.batches - 1, 0)}, host);
  }
}

std::vector<Tensor> run_on_batches(Session& session, const BatchReads& reads, const Values& fetches,
                                   const Feeds& feeds, Host& host) {
  const BatchReads needed = needed_reads(reads, fetches, feeds);
  if (!load_batches(needed, session, host)) fail_at_end();
  try {
    return session.run(fetches, feeds);
  } catch (...) {
    return_batches(needed, host);
    throw;
  }
}

Values next_columns(Graph& eager, Iterator& iterator) {
  const int64_t rows = iterator.next();
  if (rows == 0) fail_at_end();
  Values blocks;
  for (const Tensor& block : iterator.source().blocks()) {
    blocks.push_back(eager.constant(first_rows(block, rows).clone()));
  }
  return columns_of(eager, iterator.layout(), blocks);
}

}  // namespace tenterhook
