#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "io/file_system.h"

namespace tenterhook {

void append_record(std::string& file, std::string_view data);

/// Reads TensorFlow's record files, of which event files are one kind.
///
///   record := length:u64  masked_crc_of_length:u32  data  masked_crc_of_data:u32
class RecordReader {
 public:
  static constexpr uint64_t kMaxRecordBytes = uint64_t{1} << 30;

  RecordReader(FileSystem& files, const std::string& path) : file_(files.open(path)) {}

  /// The next record, valid until the next call, or nothing after the last whole one. A wrong
  /// checksum throws a data-loss clause (see bytes.h) that numbers the record.
  std::optional<std::string_view> next();

 private:
  /// The next `count` bytes, or nothing if the file ends first.
  std::optional<std::string_view> take(uint64_t count);
  void check(std::string_view checked_bytes) const;

  std::unique_ptr<ReadableFile> file_;
  std::string buffer_;
  size_t used_ = 0;
  int64_t file_offset_ = 0;
  int64_t records_ = 0;
};

}  // namespace tenterhook
