#include "io/event_writer.h"

#include <atomic>
#include <utility>

#include "core/platform.h"
#include "core/text.h"
#include "io/event_format.h"
#include "io/records.h"

namespace tenterhook {
namespace {

// TensorBoard reads a directory's files in the order of their names.
std::string unique_file_name(double wall_time) {
  static std::atomic<int> made{0};
  constexpr size_t kTimeWidth = 17;
  std::string time = format_fixed(wall_time, 6);
  if (time.size() < kTimeWidth) time.insert(0, kTimeWidth - time.size(), '0');
  return text("events.out.tfevents.", time, ".", process_id(), ".", made++);
}

}  // namespace

void EventWriter::add(Host& host, int64_t step, int field, std::string_view content) {
  constexpr double kFlushSeconds = 1;
  constexpr size_t kFlushBytes = size_t{1} << 20;
  const double now = host.wall_time();
  if (!file_ && pending_.empty()) {
    append_record(pending_, ProtoWriter()
                                .float64(event_format::kWallTime, now)
                                .bytes(event_format::kFileVersion, "brain.Event:2")
                                .encoded());
    last_flush_ = now;
  }
  append_record(pending_, ProtoWriter()
                              .float64(event_format::kWallTime, now)
                              .integer(event_format::kStep, step)
                              .bytes(field, content)
                              .encoded());
  if (now - last_flush_ < kFlushSeconds && pending_.size() < kFlushBytes) return;
  flush();
  last_flush_ = now;
}

void EventWriter::add_summary(Host& host, int64_t step, std::string_view summary) {
  add(host, step, event_format::kSummary, summary);
}

void EventWriter::add_graph(Host& host, std::string_view graph) {
  add(host, 0, event_format::kGraph, graph);
}

void EventWriter::add_run_metadata(Host& host, int64_t step, std::string_view tag,
                                   std::string_view metadata) {
  enum { kTag = 1, kRunMetadata };
  add(host, step, event_format::kTaggedRunMetadata,
      ProtoWriter().bytes(kTag, tag).bytes(kRunMetadata, metadata).encoded());
}

void EventWriter::add_restart(Host& host, int64_t step) {
  enum { kStatus = 1, kStart = 1 };
  add(host, step, event_format::kSessionLog, ProtoWriter().integer(kStatus, kStart).encoded());
}

// After a failed write the file ends in part of a record, so it is given up, with those events.
void EventWriter::flush() {
  if (pending_.empty()) return;
  const std::string bytes = std::exchange(pending_, {});
  std::unique_ptr<WritableFile> file = std::move(file_);
  if (!file) {
    files_.make_directory(directory_);
    file = files_.create(join_path(directory_, unique_file_name(last_flush_)));
  }
  file->append(bytes);
  file_ = std::move(file);
}

void EventWriter::close() {
  flush();
  file_.reset();
}

}  // namespace tenterhook
