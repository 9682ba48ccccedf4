#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "data/source.h"
#include "features/feature_column.h"
#include "linear/design_block.h"
#include "responses/response.h"
#include "runtime/session.h"

namespace tenterhook {

/// The values through which a graph and the exact solver meet. All the numbers are float64.
struct LinearGraph {
  ResponsePtr response;
  LinearParts parts;
  /// The response's variable, if it has one.
  Value parameters = {};
  /// Each of these is a matrix with a row for each example. `offsets` may be empty.
  Value labels = {};
  Value weights = {};
  Value offsets = {};
  /// The solver keeps its loss in this local variable.
  Value loss = {};
  /// This local variable is 1. It is there for hooks that were written for an optimizer.
  Value learning_rate = {};
};

/// The passes over the input that the solver may make.
struct LinearData {
  /// One pass, in order.
  std::shared_ptr<Source> rows;
  Values batch_blocks;
  /// Whether the design matrix may stay in memory. If not, each pass reads the input again.
  bool is_kept;
};

/// A linear model's design matrix, a block at a time.
class Design {
 public:
  /// Each pass is shared among this many lanes, whatever the threads, so they change no sum.
  static constexpr int64_t kLanes = 4;

  /// The graph, the session and the host must outlive this.
  Design(const LinearGraph& graph, LinearData data, Session& session, Host& host, int threads);

  int64_t columns() const { return columns_; }
  /// The matrix's column for the first row of each term's variable.
  const Integers& term_starts() const { return term_starts_; }
  Session& session() const { return session_; }

  /// Calls `visit` on every block. If that is `in_parallel`, it gets each lane's blocks in order;
  /// otherwise all of them, on the calling thread.
  void for_each_block(bool in_parallel,
                      const std::function<void(const DesignBlock&, int64_t lane)>& visit);

 private:
  DesignBlock read_block(int64_t first_row, int64_t rows);

  const LinearGraph& graph_;
  LinearData data_;
  Session& session_;
  Host& host_;
  int threads_;
  Values fetches_;
  int64_t width_ = 1;
  int64_t columns_ = 0;
  Integers term_starts_;
  std::vector<DesignBlock> kept_;
};

}  // namespace tenterhook
