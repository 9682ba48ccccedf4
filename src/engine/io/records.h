#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "io/byte_stream.h"

namespace tenterhook {

void append_record(std::string& file, std::string_view data);

/// Whether the bytes start with a record's length and its checksum.
bool starts_like_record(std::string_view bytes);

/// Reads TensorFlow's record files, of which event files are one kind.
///
///   record := length:u64  masked_crc_of_length:u32  data  masked_crc_of_data:u32
class RecordReader {
 public:
  static constexpr size_t kHeaderBytes = sizeof(uint64_t) + sizeof(uint32_t);

  RecordReader(std::unique_ptr<ByteStream> stream, uint64_t max_megabytes)
      : input_(std::move(stream)), max_megabytes_(max_megabytes) {}
  RecordReader(FileSystem& files, const std::string& path)
      : RecordReader(stream_of(files.open(path)), 1024) {}

  /// The next record, valid until the next call, or nothing after the last whole one. A wrong
  /// checksum throws a data-loss clause (see bytes.h) that numbers the record.
  std::optional<std::string_view> next();

  /// The number, from 1, of the record that next() was last asked for.
  int64_t number() const { return records_; }
  /// Once next() has given nothing: whether part of a record is left.
  bool is_cut_short() { return !input_.peek(1).empty(); }

 private:
  void check(std::string_view checked_bytes) const;

  StreamBuffer input_;
  uint64_t max_megabytes_;
  int64_t records_ = 0;
};

}  // namespace tenterhook
