#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "io/file_system.h"

namespace tenterhook {

struct ScalarEvent {
  int64_t step;
  double wall_time;
  std::string tag;
  double value;
};

/// The scalar summaries in a TensorBoard event file, in TensorFlow 1's form or 2's. A file that is
/// cut short, as one that is still being written is, gives its whole records.
std::vector<ScalarEvent> read_scalar_events(FileSystem& files, const std::string& path);

}  // namespace tenterhook
