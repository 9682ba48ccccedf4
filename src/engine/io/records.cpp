#include "io/records.h"

#include "io/bytes.h"
#include "io/crc32c.h"

namespace tenterhook {
namespace {

bool matches_checksum(std::string_view checked_bytes) {
  ByteReader reader(checked_bytes);
  const uint32_t crc = crc32c(reader.take(checked_bytes.size() - sizeof(crc)));
  return mask_crc(crc) == reader.fixed<uint32_t>();
}

}  // namespace

void append_record(std::string& file, std::string_view data) {
  const uint64_t length = data.size();
  for (const std::string_view part :
       {std::string_view(reinterpret_cast<const char*>(&length), sizeof(length)), data}) {
    file += part;
    append_fixed(file, mask_crc(crc32c(part)));
  }
}

bool starts_like_record(std::string_view bytes) {
  return bytes.size() >= RecordReader::kHeaderBytes &&
         matches_checksum(bytes.substr(0, RecordReader::kHeaderBytes));
}

void RecordReader::check(std::string_view checked_bytes) const {
  if (!matches_checksum(checked_bytes)) {
    fail(ErrorCode::kDataLoss, "the checksum of record ", records_, " is wrong");
  }
}

std::optional<std::string_view> RecordReader::next() {
  ++records_;
  const std::string_view header = input_.peek(kHeaderBytes).substr(0, kHeaderBytes);
  if (header.size() < kHeaderBytes) return std::nullopt;
  check(header);
  const auto length = ByteReader(header).fixed<uint64_t>();
  if (length > max_megabytes_ << 20) {
    fail(ErrorCode::kDataLoss, "record ", records_, " is over the limit of ", max_megabytes_,
         " MiB");
  }
  const size_t bytes = kHeaderBytes + length + sizeof(uint32_t);
  const std::string_view record = input_.peek(bytes);
  if (record.size() < bytes) return std::nullopt;
  check(record.substr(kHeaderBytes, bytes - kHeaderBytes));
  input_.consume(bytes);
  return record.substr(kHeaderBytes, length);
}

}  // namespace tenterhook
