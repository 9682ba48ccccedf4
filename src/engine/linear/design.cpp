#include "linear/design.h"

#include <algorithm>
#include <utility>

#include "core/error.h"
#include "core/memory.h"
#include "core/thread_pool.h"
#include "data/device_batches.h"

namespace tenterhook {

Design::Design(const LinearGraph& graph, LinearData data, Session& session, Host& host, int threads)
    : graph_(graph), data_(std::move(data)), session_(session), host_(host), threads_(threads) {
  const std::vector<LinearTerm>& terms = graph.parts.terms;
  for (const LinearTerm& term : terms) {
    if (!term.bag.ids) width_ += term.variable.shape()[0];
  }
  columns_ = width_ = (width_ + DesignBlock::kTile - 1) / DesignBlock::kTile * DesignBlock::kTile;
  fetches_ = {graph.labels, graph.weights};
  for (const Value& optional : {graph.offsets, graph.parts.dense}) {
    if (optional) fetches_.push_back(optional);
  }
  for (const LinearTerm& term : terms) {
    term_starts_.push_back(term.bag.ids ? columns_ : 1 + term.first_column);
    if (!term.bag.ids) continue;
    columns_ += term.variable.shape()[0];
    fetches_.push_back(term.bag.ids);
    if (term.bag.weights) fetches_.push_back(term.bag.weights);
  }
  require(columns_ < INT32_MAX, "The model has too many coefficients to solve for.");
}

DesignBlock Design::read_block(int64_t first_row, int64_t rows) {
  Feeds feeds;
  for (const Tensor& block : data_.rows->blocks()) {
    feeds.push_back({data_.batch_blocks.at(feeds.size()), first_rows(block, rows)});
  }
  Plan& plan = *session_.prepare(fetches_, fetches_.size(), feeds);
  session_.execute(plan);
  size_t fetch = 0;
  const auto next_numbers = [&] {
    const Tensor& result = plan.result(fetch++);
    return std::vector<double>(result.data<double>(), result.data<double>() + result.elements());
  };
  DesignBlock block{first_row, rows, width_, std::vector<double>(rows * width_), {0}, {}, {},
                    {},        {},   {}};
  block.labels = next_numbers();
  block.weights = next_numbers();
  if (graph_.offsets) block.offsets = next_numbers();
  const int64_t given = graph_.parts.dense ? graph_.parts.dense.shape()[1] : 0;
  const double* numbers = given > 0 ? plan.result(fetch++).data<double>() : nullptr;
  for (int64_t row = 0; row < rows; ++row) {
    block.dense[row * width_] = 1;
    if (given > 0) std::copy_n(numbers + row * given, given, &block.dense[row * width_ + 1]);
  }

  struct Entries {
    int64_t start;
    int64_t buckets;
    int64_t width;
    const int32_t* ids;
    const float* weights;
  };
  std::vector<Entries> bags;
  for (size_t i = 0; i < term_starts_.size(); ++i) {
    const LinearTerm& term = graph_.parts.terms[i];
    if (!term.bag.ids) continue;
    const Tensor& ids = plan.result(fetch++);
    bags.push_back({term_starts_[i], term.variable.shape()[0], ids.shape()[1], ids.data<int32_t>(),
                    term.bag.weights ? plan.result(fetch++).data<float>() : nullptr});
  }
  for (int64_t row = 0; row < rows; ++row) {
    for (const auto& [start, buckets, width, ids, weights] : bags) {
      for (int64_t i = row * width; i < (row + 1) * width; ++i) {
        if (ids[i] < 0) continue;
        if (ids[i] >= buckets) fail(ErrorCode::kBadData, "The id ", ids[i], " is out of range.");
        block.columns.push_back(static_cast<int32_t>(start + ids[i]));
        block.values.push_back(weights == nullptr ? 1 : weights[i]);
      }
    }
    block.starts.push_back(static_cast<int64_t>(block.columns.size()));
  }
  return block;
}

void Design::for_each_block(bool in_parallel,
                            const std::function<void(const DesignBlock&, int64_t)>& visit) {
  const auto visit_group = [&](const DesignBlock* blocks, size_t count) {
    parallel_for(in_parallel ? threads_ : 1, static_cast<int64_t>(count),
                 [&](int64_t lane) { visit(blocks[lane], lane); });
    host_.check_interrupt();
  };
  if (kept_.empty()) {
    std::vector<DesignBlock> blocks;
    data_.rows->start(host_, 0, 0);
    for (int64_t seen = 0, rows = 0; (rows = data_.rows->next()) > 0; seen += rows) {
      blocks.push_back(read_block(seen, rows));
      if (data_.is_kept) {
        check_host_room((seen + rows) * width_ * 8);
        host_.check_interrupt();
      } else if (blocks.size() == kLanes) {
        visit_group(blocks.data(), kLanes);
        blocks.clear();
      }
    }
    if (!data_.is_kept) return visit_group(blocks.data(), blocks.size());
    kept_ = std::move(blocks);
  }
  for (size_t first = 0; first < kept_.size(); first += kLanes) {
    visit_group(&kept_[first], std::min<size_t>(kLanes, kept_.size() - first));
  }
}

}  // namespace tenterhook
