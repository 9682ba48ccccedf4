#include <map>
#include <utility>
#include <vector>

#include "io/bundle_format.h"
#include "io/bytes.h"
#include "io/crc32c.h"
#include "io/sorted_table.h"
#include "io/tensor_bundle.h"
#include "io/tensor_proto.h"

namespace tenterhook {
namespace {

constexpr int64_t kMaxIndexBytes = int64_t{64} << 20;
constexpr int64_t kMaxShards = 99'999;
constexpr int64_t kWholeAxis = -1;

/// A part of a partitioned variable.
struct Extent {
  int64_t start;
  int64_t length;
};

// Big-endian, in as many bytes as it has leading ones, so that the bytes sort as the numbers do.
void append_ordered(std::string& key, int64_t value) {
  int bytes = 1;
  while (((value < 0 ? ~value : value) >> (7 * bytes - 1)) != 0) ++bytes;
  const uint64_t coded =
      static_cast<uint64_t>(value) ^ (((uint64_t{1} << bytes) - 1) << (7 * bytes));
  while (bytes-- > 0) key += static_cast<char>(coded >> (8 * bytes));
}

std::string slice_key(const std::string& name, const std::vector<Extent>& extents) {
  std::string key = '\0' + name + '\0' + '\1';
  key +=
      extents.empty() ? std::string(1, '\0') : std::string{'\1', static_cast<char>(extents.size())};
  for (const Extent& extent : extents) {
    append_ordered(key, extent.start);
    append_ordered(key, extent.length);
  }
  return key;
}

/// A slice's extents as its key has them, and its shape.
std::pair<std::vector<Extent>, Shape> decode_slice(const ProtoReader& slice, const Shape& whole) {
  enum { kExtents = 1, kStart = 1, kLength = 2 };
  const std::vector<ProtoReader> axes = slice.messages(kExtents);
  expect_intact(static_cast<int>(axes.size()) == whole.rank(), "a slice has the wrong rank");
  std::vector<Extent> extents;
  Shape shape;
  for (const ProtoReader& axis : axes) {
    const int64_t dim = whole[shape.rank()];
    const int64_t start = axis.integer(kStart);
    const int64_t length = axis.has(kLength) ? axis.integer(kLength) : dim;
    expect_intact(start >= 0 && start <= dim && length >= 0 && length <= dim - start,
                  "a slice lies outside its variable");
    extents.push_back({start, axis.has(kLength) ? length : kWholeAxis});
    shape.push_back(length);
  }
  return {extents, shape};
}

/// Copies a slice to its place, one run of the last axis at a time, and marks the places filled.
void place_slice(const Tensor& slice, const std::vector<Extent>& extents, const Tensor& whole,
                 std::vector<bool>& filled) {
  const int64_t size = size_of(whole.dtype());
  const int64_t run = extents.empty() ? 1 : slice.shape().back();
  for (int64_t from = 0; from < slice.elements(); from += run) {
    int64_t to = 0;
    int64_t stride = 1;
    int64_t rest = from;
    for (int axis = whole.shape().rank() - 1; axis >= 0; --axis) {
      to += (extents[axis].start + rest % slice.shape()[axis]) * stride;
      rest /= slice.shape()[axis];
      stride *= whole.shape()[axis];
    }
    std::memcpy(whole.raw() + to * size, slice.raw() + from * size, run * size);
    for (int64_t i = to; i < to + run; ++i) {
      expect_intact(!filled[i], "two slices overlap");
      filled[i] = true;
    }
  }
}

class BundleReader {
 public:
  BundleReader(FileSystem& files, std::string prefix) : files_(files), prefix_(std::move(prefix)) {
    const std::string path =
        bundle::index_path(prefix_) + (bundle::is_half_renamed(files, prefix_) ? bundle::kNew : "");
    index_ = decode_table(read_file(files, path, kMaxIndexBytes));
    const ProtoReader header = entry("");
    shards_ = header.integer(bundle::kShardCount);
    expect_intact(shards_ >= 1 && shards_ <= kMaxShards, "its number of shards is impossible");
    expect_intact(header.integer(bundle::kEndianness) == 0, "it is big-endian");
  }

  NamedTensors read_all() {
    NamedTensors tensors;
    for (const auto& [name, message] : index_) {
      if (name.empty() || name[0] == '\0') continue;
      const ProtoReader stored(message);
      tensors[name] =
          stored.has(bundle::kSlices) ? read_slices(name, stored) : read_whole(name, stored);
    }
    return tensors;
  }

  NamedTypes read_types() const {
    NamedTypes types;
    for (const auto& [name, message] : index_) {
      if (!name.empty() && name[0] != '\0') types[name] = type_of(name, ProtoReader(message));
    }
    return types;
  }

 private:
  ProtoReader entry(const std::string& key) const {
    expect_intact(index_.count(key) > 0, "an entry is missing from its index");
    return ProtoReader(index_.at(key));
  }

  TensorType type_of(const std::string& name, const ProtoReader& stored) const {
    const std::optional<DType> dtype = from_tensorflow_dtype(stored.integer(bundle::kDtype));
    if (!dtype) {
      fail(ErrorCode::kUnavailable, "The variable `", name, "` in `", prefix_,
           "` has TensorFlow's dtype number ", stored.integer(bundle::kDtype),
           ", which tenterhook lacks.");
    }
    return {*dtype, decode_shape(stored.message(bundle::kShape))};
  }

  /// The shard that holds an entry, once the entry is known to lie inside it.
  ReadableFile& shard_of(const ProtoReader& stored) {
    const int64_t shard = stored.integer(bundle::kShard);
    expect_intact(shard >= 0 && shard < shards_, "a shard's number is impossible");
    std::unique_ptr<ReadableFile>& file = open_shards_[shard];
    if (!file) {
      const auto path =
          bundle::data_path(prefix_, static_cast<int>(shard), static_cast<int>(shards_));
      if (!files_.exists(path)) fail(ErrorCode::kDataLoss, "`", base_name(path), "` is missing");
      file = files_.open(path);
    }
    const int64_t offset = stored.integer(bundle::kOffset);
    const int64_t size = stored.integer(bundle::kSize);
    expect_intact(offset >= 0 && size >= 0 && size <= file->size() - offset,
                  "its data ends too soon");
    return *file;
  }

  static void check_crc(const std::string& name, const ProtoReader& stored, uint32_t crc) {
    if (mask_crc(crc) == stored.integer(bundle::kChecksum)) return;
    fail(ErrorCode::kDataLoss, "the checksum of `", name, "` is wrong");
  }

  Tensor read_whole(const std::string& name, const ProtoReader& stored) {
    const TensorType type = type_of(name, stored);
    ReadableFile& file = shard_of(stored);
    if (type.dtype == DType::kString) return read_strings(name, stored, type.shape, file);
    expect_intact(stored.integer(bundle::kSize) == type.bytes(),
                  "a tensor's size does not fit its shape");
    Tensor tensor(type);
    file.read(stored.integer(bundle::kOffset), tensor.bytes(), tensor.raw());
    check_crc(name, stored, crc32c(bytes_of(tensor)));
    return tensor;
  }

  static Tensor read_strings(const std::string& name, const ProtoReader& stored, const Shape& shape,
                             ReadableFile& file) {
    const Tensor bytes({DType::kBool, {stored.integer(bundle::kSize)}});
    file.read(stored.integer(bundle::kOffset), bytes.bytes(), bytes.raw());
    ByteReader reader(bytes_of(bytes));
    std::string lengths;
    for (int64_t i = 0; i < shape.elements(); ++i) {
      append_fixed(lengths, static_cast<uint32_t>(reader.varint()));
    }
    check_crc(name, stored, crc32c(reader.rest(), crc32c(lengths)));
    reader.take(sizeof(uint32_t));
    std::vector<std::string> words;
    for (ByteReader each(lengths); !each.at_end();) {
      words.emplace_back(reader.take(each.fixed<uint32_t>()));
    }
    const Tensor flat = Tensor::from_strings(std::move(words));
    return flat.view(flat.type().with_shape(shape));
  }

  // The slices are read first, so that a false shape can't cause a large allocation.
  Tensor read_slices(const std::string& name, const ProtoReader& stored) {
    const TensorType type = type_of(name, stored);
    expect_intact(type.dtype != DType::kString, "a tensor of strings is in slices");
    std::vector<std::pair<Tensor, std::vector<Extent>>> slices;
    int64_t elements = 0;
    for (const ProtoReader& message : stored.messages(bundle::kSlices)) {
      const auto [extents, shape] = decode_slice(message, type.shape);
      const Tensor slice = read_whole(name, entry(slice_key(name, extents)));
      expect_intact(slice.type() == type.with_shape(shape), "a slice has the wrong shape");
      elements += slice.elements();
      slices.emplace_back(slice, extents);
    }
    expect_intact(elements == type.shape.elements(), "the slices don't add up to their variable");
    Tensor whole(type);
    std::vector<bool> filled(elements);
    for (const auto& [slice, extents] : slices) place_slice(slice, extents, whole, filled);
    return whole;
  }

  FileSystem& files_;
  std::string prefix_;
  SortedTable index_;
  int64_t shards_ = 0;
  std::map<int64_t, std::unique_ptr<ReadableFile>> open_shards_;
};

}  // namespace

bool bundle_exists(FileSystem& files, const std::string& prefix) {
  return files.exists(bundle::index_path(prefix)) || bundle::is_half_renamed(files, prefix);
}

NamedTypes read_bundle_types(FileSystem& files, const std::string& prefix) {
  return describing_damage(text("The checkpoint `", prefix, "`"),
                           [&] { return BundleReader(files, prefix).read_types(); });
}

NamedTensors read_bundle(FileSystem& files, const std::string& prefix) {
  return describing_damage(text("The checkpoint `", prefix, "`"),
                           [&] { return BundleReader(files, prefix).read_all(); });
}

}  // namespace tenterhook
