#include "io/records.h"

#include <algorithm>

#include "io/bytes.h"
#include "io/crc32c.h"

namespace tenterhook {

void append_record(std::string& file, std::string_view data) {
  const uint64_t length = data.size();
  for (const std::string_view part :
       {std::string_view(reinterpret_cast<const char*>(&length), sizeof(length)), data}) {
    file += part;
    append_fixed(file, mask_crc(crc32c(part)));
  }
}

std::optional<std::string_view> RecordReader::take(uint64_t count) {
  constexpr uint64_t kReadAhead = uint64_t{1} << 16;
  const uint64_t buffered = buffer_.size() - used_;
  if (buffered < count) {
    const auto unread = static_cast<uint64_t>(file_->size() - file_offset_);
    if (unread < count - buffered) return std::nullopt;
    const auto wanted = static_cast<int64_t>(std::min(unread, count + kReadAhead));
    buffer_.erase(0, used_);
    used_ = 0;
    buffer_.resize(buffered + wanted);
    file_->read(file_offset_, wanted, buffer_.data() + buffered);
    file_offset_ += wanted;
  }
  used_ += count;
  return std::string_view(buffer_).substr(used_ - count, count);
}

void RecordReader::check(std::string_view checked_bytes) const {
  ByteReader reader(checked_bytes);
  const uint32_t crc = crc32c(reader.take(checked_bytes.size() - sizeof(crc)));
  if (mask_crc(crc) != reader.fixed<uint32_t>()) {
    fail(ErrorCode::kDataLoss, "the checksum of record ", records_, " is wrong");
  }
}

std::optional<std::string_view> RecordReader::next() {
  ++records_;
  const auto header = take(sizeof(uint64_t) + sizeof(uint32_t));
  if (!header) return std::nullopt;
  check(*header);
  const auto length = ByteReader(*header).fixed<uint64_t>();
  if (length > kMaxRecordBytes) fail(ErrorCode::kDataLoss, "record ", records_, " is over 1 GiB");
  const auto body = take(length + sizeof(uint32_t));
  if (!body) return std::nullopt;
  check(*body);
  return body->substr(0, length);
}

}  // namespace tenterhook
