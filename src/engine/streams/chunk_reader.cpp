#include "streams/chunk_reader.h"

#include <chrono>
#include <utility>

#include "core/error.h"
#include "core/platform.h"

namespace tenterhook {

struct ChunkReader::Pass {
  std::shared_ptr<const Chunk> read() {
    const auto chunk = std::make_shared<Chunk>(fields);
    // Sizes are added up now and then: more often while that could matter.
    int64_t rows_when_measured = 1;
    while (chunk->rows() < size.rows && position < files.size()) {
      if (!rows) rows = open(files[position], is_cancelled);
      const int64_t line = rows->read_row(chunk->columns);
      if (line == 0) {
        chunk->notes.merge(rows->take_notes());
        rows.reset();
        ++position;
        continue;
      }
      chunk->files.push_back(files[position]);
      chunk->lines.push_back(line);
      if (chunk->rows() < rows_when_measured) continue;
      int64_t bytes = 0;
      for (const ChunkColumn& column : chunk->columns) bytes += column.bytes();
      if (bytes >= size.bytes) break;
      rows_when_measured += bytes / chunk->rows() > kLargeRowBytes ? 1 : kRowsBetweenMeasures;
    }
    if (rows) chunk->notes.merge(rows->take_notes());
    return chunk;
  }

  static constexpr int64_t kLargeRowBytes = 4096;
  static constexpr int64_t kRowsBetweenMeasures = 16;

  OpenRows open;
  std::vector<int32_t> files;
  size_t fields = 0;
  ChunkSize size = {};
  std::atomic<bool> is_cancelled = false;
  size_t position = 0;
  std::unique_ptr<RowReader> rows;
  /// Last, because destroying it waits for the thread.
  std::shared_future<std::shared_ptr<const Chunk>> coming;
};

ChunkReader::ChunkReader(OpenRows open, std::vector<int32_t> files, size_t fields, ChunkSize size)
    : process_(process_id()), pass_(std::make_unique<Pass>()) {
  pass_->open = std::move(open);
  pass_->files = std::move(files);
  pass_->fields = fields;
  pass_->size = size;
}

ChunkReader::~ChunkReader() {
  pass_->is_cancelled = true;
  if (process_id() != process_) pass_.release();  // NOLINT(bugprone-unused-return-value)
}

void ChunkReader::start_reading() {
  pass_->coming = std::async(std::launch::async, [pass = pass_.get()] { return pass->read(); });
}

std::shared_ptr<const Chunk> ChunkReader::next(Host& host, bool reads_ahead) {
  constexpr std::chrono::milliseconds kPollInterval(50);
  if (process_id() != process_) {
    fail(
        ErrorCode::kUnavailable,
        "These files were being read before the process forked.\nMake the iterator in the worker.");
  }
  if (!pass_->coming.valid()) start_reading();
  do {
    host.check_interrupt();
  } while (pass_->coming.wait_for(kPollInterval) != std::future_status::ready);
  std::shared_ptr<const Chunk> chunk = pass_->coming.get();
  pass_->coming = {};
  if (reads_ahead && chunk->rows() > 0) start_reading();
  return chunk;
}

}  // namespace tenterhook
