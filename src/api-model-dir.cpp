#include <memory>

#include "bridge/values/entry-points.h"
#include "bridge/graphs/handles.h"
#include "bridge/runs/directory-claims.h"
#include "bridge/runs/hook-factory.h"
#include "hooks/step_waiter.h"
#include "io/checkpoint_directory.h"
#include "io/summary.h"
#include "bridge/values/r-arrays.h"
#include "bridge/values/r-values.h"
#include "io/protobuf.h"

using namespace tenterhook;

namespace {

struct LockHandle {
  static constexpr const char* kName = "lock";
  std::shared_ptr<DirectoryClaim> lock;
};

CheckpointDirectory as_directory(SEXP path) { return {local_file_system(), as_string(path)}; }

EventWriter& as_writer(SEXP writer) { return *from_handle<WriterHandle>(writer).writer; }

}  // namespace

// False for a handle that was saved and restored.
bool cpp_handle_is_live(SEXP handle) {
  return TYPEOF(handle) == EXTPTRSXP && R_ExternalPtrAddr(handle) != nullptr;
}

SEXP cpp_directory_lock(SEXP path) {
  return make_handle(LockHandle{claim_directory(as_string(path))});
}

void cpp_directory_unlock(SEXP lock) { from_handle<LockHandle>(lock).lock.reset(); }

// NA if there is no checkpoint, or its name has no step.
double cpp_directory_step(SEXP path) {
  const std::optional<int64_t> step = as_directory(path).latest_step();
  return step ? static_cast<double>(*step) : NA_REAL;
}

void cpp_directory_wait(SEXP path, SEXP step) {
  RHost host;
  wait_for_step(as_directory(path), as_integer(step), host);
}

SEXP cpp_writer_new(SEXP path) {
  return make_handle(
      WriterHandle{std::make_shared<EventWriter>(local_file_system(), as_string(path))});
}

// `summary` is a raw vector that a run gave, or a named numeric vector of scalars.
void cpp_writer_add(SEXP writer, SEXP summary, SEXP step) {
  std::string encoded;
  if (TYPEOF(summary) == RAWSXP) {
    encoded.assign(reinterpret_cast<const char*>(RAW(summary)), XLENGTH(summary));
  } else {
    const Strings tags = names_of(summary);
    const Tensor values = as_tensor(summary, DType::kFloat64);
    for (int64_t i = 0; i < values.elements(); ++i)
      encoded += scalar_summary(tags[i], values.at(i));
  }
  RHost host;
  as_writer(writer).add_summary(host, as_integer(step), encoded);
}

// `trace` has a `node`, an `op`, and a `start` and a `length` in microseconds, for each kernel.
void cpp_writer_add_trace(SEXP writer, SEXP trace, SEXP tag, SEXP step) {
  enum NodeField { kName = 1, kStart, kOpEnd = 4, kEnd, kLabel = 8 };
  enum { kStepStats = 1, kDeviceStats = 1, kDevice = 1, kNodeStats };
  const Strings nodes = as_strings(field(trace, "node"));
  const Strings ops = as_strings(field(trace, "op"));
  const Integers starts = as_integers(field(trace, "start"));
  const Integers lengths = as_integers(field(trace, "length"));
  ProtoWriter device;
  device.bytes(kDevice, "/job:localhost/replica:0/task:0/device:CPU:0");
  for (size_t i = 0; i < nodes.size(); ++i) {
    device.message(kNodeStats, ProtoWriter()
                                   .bytes(kName, nodes[i])
                                   .integer(kStart, starts.at(i))
                                   .integer(kOpEnd, lengths.at(i))
                                   .integer(kEnd, lengths.at(i))
                                   .bytes(kLabel, text(nodes[i], " = ", ops.at(i), "()")));
  }
  RHost host;
  as_writer(writer).add_run_metadata(
      host, as_integer(step), as_string(tag),
      ProtoWriter().message(kStepStats, ProtoWriter().message(kDeviceStats, device)).encoded());
}

void cpp_writer_flush(SEXP writer, bool close) {
  close ? as_writer(writer).close() : as_writer(writer).flush();
}

const EntryPoints kModelDirEntries{
    ENTRY(cpp_handle_is_live), ENTRY(cpp_directory_lock),   ENTRY(cpp_directory_unlock),
    ENTRY(cpp_directory_step), ENTRY(cpp_directory_wait),   ENTRY(cpp_writer_new),
    ENTRY(cpp_writer_add),     ENTRY(cpp_writer_add_trace), ENTRY(cpp_writer_flush)};
