#include "io/bundle_format.h"
#include "io/bytes.h"
#include "io/crc32c.h"
#include "io/sorted_table.h"
#include "io/tensor_bundle.h"
#include "io/tensor_proto.h"

namespace tenterhook {
namespace {

struct Stored {
  int64_t size;
  uint32_t crc;
};

// The lengths as varints, a checksum of them, and then the bytes. Checksums see a length as a u32.
Stored write_strings(WritableFile& file, const Tensor& tensor) {
  std::string head;
  std::string lengths;
  std::string letters;
  for (int64_t i = 0; i < tensor.elements(); ++i) {
    const int32_t code = tensor.data<int32_t>()[i];
    const std::string word = code < 0 ? "" : tensor.type().dictionary->at(code);
    append_varint(head, word.size());
    append_fixed(lengths, static_cast<uint32_t>(word.size()));
    letters += word;
  }
  std::string body;
  append_fixed(body, mask_crc(crc32c(lengths)));
  body += letters;
  file.append(head + body);
  return {static_cast<int64_t>(head.size() + body.size()), crc32c(body, crc32c(lengths))};
}

Stored write_tensor(WritableFile& file, const Tensor& tensor) {
  if (tensor.dtype() == DType::kString) return write_strings(file, tensor);
  file.append(bytes_of(tensor));
  return {tensor.bytes(), crc32c(bytes_of(tensor))};
}

/// Writes and syncs the data file, and returns its index.
SortedTable write_data(FileSystem& files, const std::string& path, const NamedTensors& tensors) {
  constexpr int kProducerField = 1;
  SortedTable index;
  index[""] = ProtoWriter()
                  .integer(bundle::kShardCount, 1)
                  .message(bundle::kVersion, ProtoWriter().integer(kProducerField, 1))
                  .encoded();
  const auto file = files.create(path);
  int64_t offset = 0;
  for (const auto& [name, tensor] : tensors) {
    require(!name.empty(), "A tensor in a checkpoint needs a name.");
    const Stored stored = write_tensor(*file, tensor);
    ProtoWriter entry;
    entry.integer(bundle::kDtype, to_tensorflow_dtype(tensor.dtype()))
        .message(bundle::kShape, encode_shape(tensor.shape()));
    // TensorFlow leaves out a zero, and the index is to have the same bytes as its own.
    if (offset > 0) entry.integer(bundle::kOffset, offset);
    if (stored.size > 0) entry.integer(bundle::kSize, stored.size);
    index[name] = entry.fixed32(bundle::kChecksum, mask_crc(stored.crc)).encoded();
    offset += stored.size;
  }
  file->sync();
  return index;
}

}  // namespace

void write_bundle(FileSystem& files, const std::string& prefix, const NamedTensors& tensors) {
  const std::string directory = directory_of(prefix);
  const std::string index = bundle::index_path(prefix);
  const std::string data = bundle::data_path(prefix);
  const auto rename_into_place = [&](const std::string& path) {
    files.rename(path + bundle::kNew, path);
    files.sync_directory(directory);
  };

  // First finish, or give up, whatever an earlier save left.
  if (bundle::is_half_renamed(files, prefix)) {
    rename_into_place(index);
  } else if (files.exists(index + bundle::kNew)) {
    files.remove(index + bundle::kNew);
    files.sync_directory(directory);
  }

  try {
    const std::string table = encode_table(write_data(files, data + bundle::kNew, tensors));
    files.sync_directory(directory);
    publish_file(files, index + bundle::kNew, [&table](WritableFile& file) { file.append(table); });
  } catch (const Error&) {
    // Gives a full disk its space back. Beside a new index the data must stay, to mark it unused.
    if (!files.exists(index + bundle::kNew)) try_remove(files, data + bundle::kNew);
    throw;
  }
  rename_into_place(data);
  rename_into_place(index);
}

}  // namespace tenterhook
