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

void cpp_writer_flush(SEXP writer, bool close) {
  close ? as_writer(writer).close() : as_writer(writer).flush();
}

const EntryPoints kModelDirEntries{ENTRY(cpp_handle_is_live),   ENTRY(cpp_directory_lock),
                                   ENTRY(cpp_directory_unlock), ENTRY(cpp_directory_step),
                                   ENTRY(cpp_directory_wait),   ENTRY(cpp_writer_new),
                                   ENTRY(cpp_writer_add),       ENTRY(cpp_writer_flush)};
