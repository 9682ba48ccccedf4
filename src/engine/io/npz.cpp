#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>

#include "io/array_files.h"
#include "io/bytes.h"
#include "io/npy.h"

namespace tenterhook {
namespace {

constexpr std::string_view kZipMember = "PK\3\4";
constexpr std::string_view kZipEntry = "PK\1\2";
constexpr std::string_view kZipEnd = "PK\5\6";
constexpr std::string_view kZip64End = "PK\6\6";
constexpr std::string_view kZip64Locator = "PK\6\7";
/// A field of 32 bits with this value has its real one among the entry's extra fields.
constexpr uint32_t kInZip64 = 0xffffffff;

struct ZipEntry {
  std::string name;
  bool is_deflated;
  uint32_t checksum;
  uint64_t stored_bytes;
  uint64_t bytes;
  uint64_t offset;
};

class UnpackedFile final : public ReadableFile {
 public:
  explicit UnpackedFile(std::string bytes) : bytes_(std::move(bytes)) {}
  int64_t size() const override { return static_cast<int64_t>(bytes_.size()); }
  void read(int64_t offset, int64_t count, void* out) override {
    bytes_.copy(static_cast<char*>(out), count, offset);
  }

 private:
  std::string bytes_;
};

std::string zip_bytes(ReadableFile& file, uint64_t offset, uint64_t count) {
  const auto size = static_cast<uint64_t>(file.size());
  expect_intact(offset <= size && count <= size - offset, "it ends too soon");
  std::string bytes(count, '\0');
  file.read(static_cast<int64_t>(offset), static_cast<int64_t>(count), bytes.data());
  return bytes;
}

uint32_t zip_checksum(std::string_view bytes, uint32_t earlier = 0) {
  if (bytes.empty()) return earlier;
  return static_cast<uint32_t>(
      crc32_z(earlier, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

/// The list of entries, which the last record of the archive points to.
std::string zip_directory(ReadableFile& file, const std::string& path) {
  constexpr int64_t kLongestEnding = 65'535 + 22 + 20;
  constexpr uint64_t kLongestDirectory = 100'000'000;
  const int64_t tail_bytes = std::min(file.size(), kLongestEnding);
  const std::string tail = zip_bytes(file, file.size() - tail_bytes, tail_bytes);
  const size_t end = tail.rfind(kZipEnd);
  if (end == std::string::npos) {
    expect_intact(file.size() < 4 || zip_bytes(file, 0, 4) != kZipMember, "it ends too soon");
    fail(ErrorCode::kDataLoss, "`", path, "` is not a .npz file.");
  }
  ByteReader record(std::string_view(tail).substr(end));
  record.take(12);
  uint64_t bytes = record.fixed<uint32_t>();
  uint64_t offset = record.fixed<uint32_t>();
  if (end >= 20 && tail.compare(end - 20, 4, kZip64Locator) == 0) {
    const std::string wide =
        zip_bytes(file, ByteReader(std::string_view(tail).substr(end - 12)).fixed<uint64_t>(), 56);
    record = ByteReader(wide);
    expect_intact(record.take(40).substr(0, 4) == kZip64End, "its list of arrays is unreadable");
    bytes = record.fixed<uint64_t>();
    offset = record.fixed<uint64_t>();
  }
  expect_intact(bytes <= kLongestDirectory, "its list of arrays is longer than 100 MB");
  expect_intact(bytes > 0 || offset == 0, "its list of arrays is unreadable");
  return zip_bytes(file, offset, bytes);
}

ZipEntry parse_zip_entry(ByteReader& reader, const std::string& path) {
  expect_intact(reader.take(8).substr(0, 4) == kZipEntry, "its list of arrays is unreadable");
  const bool is_encrypted = (reader.fixed<uint16_t>() & 1) != 0;
  const auto method = reader.fixed<uint16_t>();
  if (is_encrypted || (method != 0 && method != Z_DEFLATED)) {
    fail(ErrorCode::kUnavailable, "`", path,
         "` is encrypted, or compressed otherwise than NumPy does it.");
  }
  reader.take(4);
  ZipEntry entry{
      "", method != 0, reader.fixed<uint32_t>(), reader.fixed<uint32_t>(), reader.fixed<uint32_t>(),
      0};
  const auto name_bytes = reader.fixed<uint16_t>();
  const auto extra_bytes = reader.fixed<uint16_t>();
  const auto comment_bytes = reader.fixed<uint16_t>();
  reader.take(8);
  entry.offset = reader.fixed<uint32_t>();
  entry.name = reader.take(name_bytes);
  for (ByteReader extras(reader.take(extra_bytes)); !extras.at_end();) {
    const bool is_zip64 = extras.fixed<uint16_t>() == 1;
    ByteReader extra(extras.take(extras.fixed<uint16_t>()));
    for (uint64_t* field : {&entry.bytes, &entry.stored_bytes, &entry.offset}) {
      if (is_zip64 && *field == kInZip64) *field = extra.fixed<uint64_t>();
    }
  }
  reader.take(comment_bytes);
  constexpr uint64_t kBestCompression = 1032;
  expect_intact(entry.is_deflated ? entry.bytes / kBestCompression <= entry.stored_bytes
                                  : entry.bytes == entry.stored_bytes,
                "the size of an array is impossible");
  return entry;
}

std::string inflate_member(std::string_view stored, uint64_t size) {
  constexpr size_t kPiece = size_t{1} << 30;
  std::string bytes(size, '\0');
  z_stream state{};
  if (inflateInit2(&state, -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  size_t read = 0;
  size_t written = 0;
  int status = Z_OK;
  while (status == Z_OK) {
    state.next_in = reinterpret_cast<const Bytef*>(stored.data() + read);
    state.next_out = reinterpret_cast<Bytef*>(bytes.data() + written);
    read += state.avail_in = static_cast<uInt>(std::min(stored.size() - read, kPiece));
    written += state.avail_out = static_cast<uInt>(std::min(bytes.size() - written, kPiece));
    status = inflate(&state, Z_NO_FLUSH);
    read -= state.avail_in;
    written -= state.avail_out;
  }
  inflateEnd(&state);
  expect_intact(status == Z_STREAM_END && written == size, "its compressed data is corrupt");
  return bytes;
}

std::string unpack_member(ReadableFile& file, const ZipEntry& entry) {
  const std::string start = zip_bytes(file, entry.offset, 30);
  ByteReader reader(start);
  expect_intact(reader.take(26).substr(0, 4) == kZipMember, "an array is not where its list says");
  const auto name_bytes = reader.fixed<uint16_t>();
  const uint64_t name_offset = entry.offset + start.size();
  expect_intact(zip_bytes(file, name_offset, name_bytes) == entry.name,
                "an array is not where its list says");
  std::string bytes =
      zip_bytes(file, name_offset + name_bytes + reader.fixed<uint16_t>(), entry.stored_bytes);
  if (entry.is_deflated) bytes = inflate_member(bytes, entry.bytes);
  expect_intact(zip_checksum(bytes) == entry.checksum, "a checksum is wrong");
  return bytes;
}

ArrayFile read_npz_file(ReadableFile& file, const std::string& path) {
  const std::string directory = zip_directory(file, path);
  std::vector<ZipEntry> entries;
  Strings names;
  double stored = 0;
  double unpacked = 0;
  for (ByteReader reader(directory); !reader.at_end();) {
    const ZipEntry& entry = entries.emplace_back(parse_zip_entry(reader, path));
    const size_t stem = entry.name.size() - std::min<size_t>(entry.name.size(), 4);
    if (entry.name.compare(stem, 4, ".npy") != 0) {
      fail(ErrorCode::kDataLoss, "`", path,
           "` is an archive, but not of .npy files alone.\nIf torch.save() wrote it, use "
           "safetensors.torch.save_file() instead.");
    }
    names.push_back(entry.name.substr(0, stem));
    stored += static_cast<double>(entry.stored_bytes);
    unpacked += static_cast<double>(entry.bytes);
  }
  expect_intact(stored <= static_cast<double>(file.size()), "it ends too soon");
  // No dtype grows more than fourfold when it is read.
  check_array_file(path, names, 2 * 4 * unpacked);
  ArrayFile content;
  for (const ZipEntry& entry : entries) {
    UnpackedFile member(unpack_member(file, entry));
    content.arrays.emplace_back(names[content.arrays.size()],
                                read_npy(member, text(path, "/", entry.name)));
  }
  return content;
}

}  // namespace

ArrayFile read_npz(FileSystem& files, const std::string& path) {
  return describing_damage(text("`", path, "`"),
                           [&] { return read_npz_file(*files.open(path), path); });
}

void write_npz(FileSystem& files, const std::string& path, const ArrayFile& content) {
  // Version 2.0, names in UTF-8, no compression, and the first day of 1980.
  constexpr std::string_view kFormat{"\x14\0\0\x08\0\0\0\0\x21\0", 10};
  constexpr size_t kMostOf16Bits = 0xffff;
  Strings starts;
  std::string directory;
  uint64_t offset = 0;
  for (const auto& [stem, tensor] : content.arrays) {
    const std::string name = stem + ".npy";
    const std::string header = npy_header(tensor);
    const uint64_t bytes = header.size() + tensor.bytes();
    if (offset + bytes + 2 * kMostOf16Bits >= kInZip64 ||
        std::max(name.size(), content.arrays.size()) >= kMostOf16Bits) {
      fail(ErrorCode::kResourceExhausted, "Can't write `", path,
           "` with more than 4 GB, 65,534 arrays or as many bytes in a name.\nUse "
           "write_safetensors().");
    }
    std::string fields(kFormat);
    append_fixed(fields, zip_checksum(bytes_of(tensor), zip_checksum(header)));
    append_fixed(fields, static_cast<uint32_t>(bytes));
    append_fixed(fields, static_cast<uint32_t>(bytes));
    // The length of the name is followed by that of the extra fields, which is 0.
    append_fixed(fields, static_cast<uint32_t>(name.size()));
    starts.push_back(std::string(kZipMember).append(fields).append(name).append(header));
    directory.append(kZipEntry).append(kFormat.substr(0, 2)).append(fields).append(10, '\0');
    append_fixed(directory, static_cast<uint32_t>(offset));
    directory += name;
    offset += starts.back().size() + tensor.bytes();
  }
  std::string ending = std::string(kZipEnd).append(4, '\0');
  for (int twice = 0; twice < 2; ++twice)
    append_fixed(ending, static_cast<uint16_t>(starts.size()));
  append_fixed(ending, static_cast<uint32_t>(directory.size()));
  append_fixed(ending, static_cast<uint32_t>(offset));
  publish_file(files, path, [&](WritableFile& file) {
    for (size_t i = 0; i < starts.size(); ++i) {
      file.append(starts[i]);
      file.append(bytes_of(content.arrays[i].second));
    }
    file.append(directory + ending.append(2, '\0'));
  });
}

}  // namespace tenterhook
