#pragma once

#include <cstdint>
#include <vector>

#include "core/host.h"
#include "core/tensor.h"

namespace tenterhook {

/// Yields batches in a BatchLayout. Used by one thread.
class Source {
 public:
  virtual ~Source() = default;

  /// Prepares the first batch. `seed` and `stream` together decide any shuffling.
  virtual void start(Host& host, uint64_t seed, uint64_t stream) = 0;

  /// Moves on as if next() had been called this many times since start().
  virtual void skip(int64_t batches) = 0;

  /// Equal for two sources only if they yield the same batches. May read all the data.
  virtual uint64_t fingerprint() = 0;

  /// Loads the next batch and returns its number of rows. At the end, returns 0 and leaves the last
  /// batch as it is. A table's does not allocate.
  virtual int64_t next() = 0;

  /// Whether next() would give a batch.
  virtual bool has_next() = 0;
  /// Whether the batch's last row is the last of its pass over the data.
  virtual bool ends_epoch() = 0;

  /// The memory that next() fills, one tensor for each block, with room for a full batch. It stays
  /// at the same address, so that plans can read it in place.
  virtual const std::vector<Tensor>& blocks() const = 0;
  /// Changes when a block of strings gets another dictionary, which next() may give it.
  virtual int64_t revision() const { return 0; }

  /// If the source keeps all its data as batches hold it: a byte matrix, each row of which is a row
  /// of every block in turn. It lasts as long as the source. Otherwise empty.
  virtual Tensor records() const { return {}; }
  /// For a source with records: like next(), but names the batch's rows and fills no block.
  virtual int64_t next_row_numbers(int32_t* /*numbers*/) { return 0; }

  /// The pass over the data, from 1, to which the batch's last row belongs; 0 before any batch.
  virtual int64_t epoch() const = 0;
};

}  // namespace tenterhook
