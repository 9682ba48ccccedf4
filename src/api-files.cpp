#include <algorithm>
#include <climits>
#include <vector>

#include "bridge/values/entry-points.h"
#include "io/checkpoint_directory.h"
#include "io/events.h"
#include "io/npy.h"
#include "bridge/values/r-arrays.h"
#include "bridge/values/r-calls.h"
#include "bridge/values/r-values.h"
#include "bridge/runs/weights.h"
#include "io/array_files.h"

using namespace tenterhook;

namespace {

/// Keeps a vector's one dimension, as variable_value() does, and the int32 that R would take for
/// NA.
RObject r_stored_array(const Tensor& tensor) {
  const int32_t* first = tensor.data<int32_t>();
  const bool needs_doubles = tensor.dtype() == DType::kInt32 &&
                             std::count(first, first + tensor.elements(), NA_INTEGER) > 0;
  return r_array(needs_doubles
                     ? Tensor::from_values(DType::kFloat64, tensor.shape(), tensor.values())
                     : tensor);
}

Checkpoint find_checkpoint(const std::string& path, bool is_directory,
                           const std::string& series = "") {
  FileSystem& files = local_file_system();
  RHost host;
  std::optional<Checkpoint> checkpoint;
  if (is_directory) {
    checkpoint = CheckpointDirectory(files, path).restore(host, series);
  } else if (bundle_exists(files, prefix_of(path))) {
    checkpoint = {prefix_of(path), read_bundle(files, prefix_of(path))};
  }
  if (!checkpoint)
    fail(ErrorCode::kNotFound, "There is no checkpoint ",
         series.empty() ? "" : text("called `", series, "` "), "at `", path, "`.");
  return *std::move(checkpoint);
}

}  // namespace

SEXP cpp_list_checkpoints(SEXP directory, SEXP series) {
  return r_paths(
      CheckpointDirectory(local_file_system(), as_string(directory)).prefixes(as_string(series)));
}

SEXP cpp_checkpoint_files(SEXP directory, SEXP series, SEXP after_step) {
  return r_paths(CheckpointDirectory(local_file_system(), as_string(directory))
                     .files_after(as_string(series), as_integer(after_step)));
}

// The `values` and `ranks` of a bundle's tensors, or of the newest intact bundle in a directory.
SEXP cpp_read_checkpoint(SEXP path, bool is_directory) {
  const Checkpoint checkpoint = find_checkpoint(as_string(path), is_directory);
  RList values;
  RList ranks;
  for (const auto& [name, tensor] : checkpoint.tensors) {
    values.add(name, r_stored_array(tensor));
    ranks.add(r_number(tensor.shape().rank()));
  }
  return RList().add("values", values.finish()).add("ranks", ranks.finish()).finish();
}

// The same checkpoint as an estimator's `weights`, with its `metadata`, `prefix` and `series`.
SEXP cpp_load_checkpoint(SEXP path, bool is_directory, SEXP series) {
  Checkpoint checkpoint = find_checkpoint(as_string(path), is_directory, as_string(series));
  const RunMemory memory = unpack_checkpoint(checkpoint.tensors);
  return RList()
      .add("weights", r_weights(checkpoint.tensors, memory))
      .add("metadata", r_named_tensors(memory.metadata))
      .add("prefix", r_paths({checkpoint.prefix}))
      .add("series", r_string(series_of(base_name(checkpoint.prefix))))
      .finish();
}

// The `tags` of an event file's scalars, and their `numbers`: step, wall time and value.
SEXP cpp_read_events(SEXP path) {
  Strings tags;
  std::vector<double> numbers;
  for (const ScalarEvent& event : read_scalar_events(local_file_system(), as_string(path))) {
    tags.push_back(event.tag);
    numbers.insert(numbers.end(), {static_cast<double>(event.step), event.wall_time, event.value});
  }
  const Shape shape{static_cast<int64_t>(tags.size()), 3};
  return RList()
      .add("tags", r_strings(tags))
      .add("numbers", r_array(Tensor::from_values(DType::kFloat64, shape, numbers)))
      .finish();
}

void cpp_write_npy(SEXP array, SEXP path, SEXP dtype) {
  write_npy(local_file_system(), as_string(path), as_tensor(array, parse_dtype(as_string(dtype))));
}

SEXP cpp_read_npy(SEXP path) {
  return r_stored_array(read_npy(local_file_system(), as_string(path)));
}

// The `values`, `ranks` and `metadata` of a .npz or a safetensors file.
SEXP cpp_read_arrays(SEXP path, bool is_npz) {
  const ArrayFile content =
      (is_npz ? read_npz : read_safetensors)(local_file_system(), as_string(path));
  RList values;
  RList ranks;
  RList metadata;
  for (const auto& [name, tensor] : content.arrays) {
    for (const int64_t dim : tensor.shape()) {
      if (dim <= INT_MAX || tensor.shape().rank() == 1) continue;
      fail(ErrorCode::kResourceExhausted, "In `", as_string(path), "`, `", name,
           "` has a dimension that is too large for R.");
    }
    values.add(name, r_stored_array(tensor));
    ranks.add(r_number(tensor.shape().rank()));
  }
  for (const auto& [key, value] : content.metadata) metadata.add(key, r_string(value));
  return RList()
      .add("values", values.finish())
      .add("ranks", ranks.finish())
      .add("metadata", metadata.finish())
      .finish();
}

void cpp_write_arrays(SEXP arrays, SEXP dtypes, SEXP metadata, SEXP path, bool is_npz) {
  ArrayFile content;
  const Strings names = names_of(arrays);
  const Strings types = as_strings(dtypes);
  for (SEXP array : as_elements(arrays)) {
    const size_t i = content.arrays.size();
    content.arrays.emplace_back(names[i], as_tensor(array, parse_dtype(types[i])));
  }
  const Strings keys = names_of(metadata);
  for (const std::string& value : as_strings(metadata))
    content.metadata.emplace_back(keys[content.metadata.size()], value);
  (is_npz ? write_npz : write_safetensors)(local_file_system(), as_string(path), content);
}

const EntryPoints kFilesEntries{
    ENTRY(cpp_read_arrays),      ENTRY(cpp_write_arrays),    ENTRY(cpp_list_checkpoints),
    ENTRY(cpp_checkpoint_files), ENTRY(cpp_read_checkpoint), ENTRY(cpp_load_checkpoint),
    ENTRY(cpp_read_events),      ENTRY(cpp_write_npy),       ENTRY(cpp_read_npy)};
