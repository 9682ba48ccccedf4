#pragma once

#include <memory>
#include <vector>

#include "data/iterator.h"
#include "runtime/session.h"

namespace tenterhook {

/// One place in a graph that takes a batch from an iterator, in each run that needs it.
class BatchRead {
 public:
  BatchRead(Graph& graph, std::shared_ptr<Iterator> iterator);

  const Values& columns() const { return values_.columns; }
  const Values& blocks() const { return values_.blocks; }
  const std::shared_ptr<Iterator>& iterator() const { return iterator_; }

  /// Attaches the next batch to `session`. Returns false at the end. Does not allocate.
  bool load(Session& session);

 private:
  std::shared_ptr<Iterator> iterator_;
  BatchValues values_;
  /// A copy of the batch, since another read of the same iterator would overwrite the source's.
  std::vector<Tensor> memory_;
  std::vector<Tensor> accelerator_memory_;
};

using BatchReads = std::vector<std::shared_ptr<BatchRead>>;

/// Those of `reads` from which `fetches` are computed, given `feeds`.
BatchReads needed_reads(const BatchReads& reads, const Values& fetches, const Feeds& feeds);

/// Loads a batch for each read or, if any iterator has ended, returns false and takes none.
bool load_batches(const BatchReads& reads, Session& session, Host& host);

/// Returns the batches that load_batches() took to their iterators.
void return_batches(const BatchReads& reads, Host& host);

/// Session::run() on new batches. Throws an out-of-range error if there are none.
std::vector<Tensor> run_on_batches(Session& session, const BatchReads& reads, const Values& fetches,
                                   const Feeds& feeds, Host& host);

/// The columns of an iterator's next batch, as values of an eager graph. Throws an out-of-range
/// error at the end.
Values next_columns(Graph& eager, Iterator& iterator);

}  // namespace tenterhook
