#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "core/host.h"
#include "io/file_system.h"
#include "io/protobuf.h"

namespace tenterhook {

/// Writes one TensorBoard event file, which is made on the first flush. Events are held in memory
/// and written about once a second; call flush() for the last of them. Used by one thread.
class EventWriter {
 public:
  EventWriter(FileSystem& files, std::string directory)
      : files_(files), directory_(std::move(directory)) {}

  /// `summary` is an encoded Summary message, as summary.h makes.
  void add_summary(Host& host, int64_t step, std::string_view summary);
  /// `graph` is an encoded GraphDef message.
  void add_graph(Host& host, std::string_view graph);
  /// `metadata` is an encoded RunMetadata message.
  void add_run_metadata(Host& host, int64_t step, std::string_view tag, std::string_view metadata);
  /// Tells TensorBoard to drop what an earlier run wrote from `step` on, which a crash undid.
  void add_restart(Host& host, int64_t step);

  void flush();
  /// Flushes and closes the file. Later events go to a new one.
  void close();

 private:
  void add(Host& host, int64_t step, int field, std::string_view content);

  FileSystem& files_;
  std::string directory_;
  std::unique_ptr<WritableFile> file_;
  std::string pending_;
  double last_flush_ = 0;
};

}  // namespace tenterhook
