#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "io/file_system.h"
#include "streams/chunk.h"

// TFRecord files of examples: plain, or compressed by gzip or zlib.

namespace tenterhook {

constexpr uint64_t kMaxExampleMegabytes = 64;

/// The features of the first records, by name. One has a width if all that have it agree on that.
/// Integers that a double would round are text.
std::vector<Field> find_example_fields(FileSystem& files, const Strings& paths);

/// A string that is not UTF-8 text has its bytes written as `\x00`. See stream_of() for the flag.
std::unique_ptr<RowReader> open_examples(FileSystem& files, const std::string& path,
                                         std::vector<Field> fields,
                                         const std::atomic<bool>* is_cancelled = nullptr);

}  // namespace tenterhook
