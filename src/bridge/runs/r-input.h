#pragma once

#include <memory>

#include "data/iterator.h"
#include "data/table_source.h"
#include "monitor/batch_reads.h"
#include "bridge/values/r-object.h"

// Inputs as R describes them.

namespace tenterhook {

/// An input's layout and its placeholders in one graph.
struct BatchHandle {
  static constexpr const char* kName = "batch";
  BatchLayout layout;
  Values blocks;
};

struct IteratorHandle {
  static constexpr const char* kName = "iterator";
  std::shared_ptr<Iterator> iterator;
};

struct BatchReadHandle {
  static constexpr const char* kName = "batch read";
  std::shared_ptr<BatchRead> read;
};

/// From a list of `list(name, dtype, shape, group, dictionary)`.
BatchLayout as_layout(SEXP columns);

/// From the list that R's table_of() makes, which the caller keeps from the collector.
std::unique_ptr<Source> as_source(const BatchLayout& layout, SEXP table);

/// The columns of a list of batch handles, in turn.
BatchHandle as_batch(SEXP handles);

BatchReads as_batch_reads(SEXP handles);

}  // namespace tenterhook
