#include <memory>

#include "bridge/values/entry-points.h"
#include "bridge/graphs/handles.h"
#include "monitor/eager_monitor.h"
#include "bridge/graphs/r-eager.h"
#include "bridge/runs/r-input.h"
#include "bridge/values/r-values.h"

using namespace tenterhook;

namespace {

/// A source that keeps alive the R vectors that it reads.
struct OwnedTable {
  RObject table;
  std::unique_ptr<Source> source;
};

const std::shared_ptr<Iterator>& as_iterator(SEXP x) {
  return from_handle<IteratorHandle>(x).iterator;
}

}  // namespace

SEXP cpp_iterator_new(SEXP columns, SEXP table, SEXP seed) {
  const BatchLayout layout = as_layout(columns);
  const auto owned = std::make_shared<OwnedTable>(OwnedTable{table, as_source(layout, table)});
  RHost host;
  return make_handle(IteratorHandle{std::make_shared<Iterator>(
      layout, std::shared_ptr<Source>(owned, owned->source.get()), as_integer(seed), host)});
}

// The batches that it has given.
double cpp_iterator_batches(SEXP iterator) {
  return static_cast<double>(as_iterator(iterator)->place().batches);
}

// The columns of the next batch, as eager tensors.
SEXP cpp_iterator_next(SEXP iterator) {
  if (auto* monitor = dynamic_cast<EagerMonitor*>(eager_graph()->context().observer)) {
    RHost host;
    monitor->follow(as_iterator(iterator), host);
  }
  return r_tensors(eager_graph(), next_columns(*eager_graph(), *as_iterator(iterator)));
}

// The `tensors` of a batch in a graph, and the `handle` through which runs load it.
SEXP cpp_iterator_read(SEXP iterator, SEXP graph) {
  const auto read = std::make_shared<BatchRead>(*as_graph(graph), as_iterator(iterator));
  return RList()
      .add("handle", make_handle(BatchReadHandle{read}))
      .add("tensors", r_tensors(as_graph(graph), read->columns()))
      .finish();
}

const EntryPoints kIteratorEntries{ENTRY(cpp_iterator_new), ENTRY(cpp_iterator_batches),
                                   ENTRY(cpp_iterator_next), ENTRY(cpp_iterator_read)};
