#pragma once

#include <atomic>
#include <functional>
#include <future>
#include <memory>

#include "core/host.h"
#include "streams/chunk.h"

namespace tenterhook {

/// Opens the file at a position. It is called on the reader's thread, and must see to it that
/// reading throws once the flag is set.
using OpenRows = std::function<std::unique_ptr<RowReader>(int32_t file, const std::atomic<bool>&)>;

struct ChunkSize {
  int64_t rows;
  /// A chunk ends early with the row that takes it past this.
  int64_t bytes;
};

/// One pass over some files. It parses the next chunk on another thread while the last is in use.
class ChunkReader {
 public:
  ChunkReader(OpenRows open, std::vector<int32_t> files, size_t fields, ChunkSize size);
  ~ChunkReader();
  ChunkReader(const ChunkReader&) = delete;
  ChunkReader& operator=(const ChunkReader&) = delete;

  /// A chunk of no rows is the end. Throws what parsing threw, now and on every later call. The
  /// host can interrupt the wait, which loses nothing.
  std::shared_ptr<const Chunk> next(Host& host, bool reads_ahead = true);

 private:
  struct Pass;

  void start_reading();

  int64_t process_;
  /// A forked child, which lacks the thread, must leave this as it is.
  std::unique_ptr<Pass> pass_;
};

}  // namespace tenterhook
