#include <cstring>
#include <optional>
#include <string>

#include "bridge/values/entry-points.h"
#include "distribute/mpi.h"
#include "bridge/graphs/handles.h"
#include "nn/replication.h"
#include "bridge/values/r-values.h"
#include "bridge/runs/run.h"

// The ranks of an MPI job, as R/job.R uses them.

using namespace tenterhook;

namespace {

Group& as_group(SEXP handle) { return *from_handle<GroupHandle>(handle).group; }

RObject r_bytes(const std::string& bytes) {
  return r_protect([&bytes] {
    SEXP raw = Rf_allocVector(RAWSXP, static_cast<R_xlen_t>(bytes.size()));
    if (!bytes.empty()) std::memcpy(RAW(raw), bytes.data(), bytes.size());
    return raw;
  });
}

}  // namespace

SEXP cpp_job_start() {
  const MpiJob job = start_mpi();
  const auto group = std::make_shared<Group>(job.transport, "rank");
  return RList()
      .add("group", make_handle(GroupHandle{group}))
      .add("rank", r_number(group->rank()))
      .add("size", r_number(group->size()))
      .add("local_rank", r_number(job.local_rank))
      .finish();
}

void cpp_job_exit(SEXP group) {
  if (has_mpi_ended()) return;
  as_group(group).exit();
  end_mpi();
}

bool cpp_job_open(SEXP group, SEXP work, bool may_be_alone) {
  if (has_mpi_ended()) fail(ErrorCode::kUnavailable, "Another package has ended MPI.");
  return as_group(group).open(as_string(work), may_be_alone);
}

// `failure` is NULL, or a list of the `classes` and the `message` of this rank's error.
void cpp_job_close(SEXP group, SEXP failure) {
  std::optional<Error> error;
  if (!Rf_isNull(failure)) {
    error.emplace(code_of_classes(as_strings(field(failure, "classes"))),
                  as_string(field(failure, "message")));
  }
  as_group(group).close(error);
}

// The chief's raw vector.
SEXP cpp_job_broadcast(SEXP group, SEXP bytes) {
  return r_bytes(as_group(group).broadcast(std::string(as_bytes(bytes)), 0));
}

// Each rank's string.
SEXP cpp_job_gather(SEXP group, SEXP string) {
  return r_strings(as_group(group).gather(as_string(string)));
}

// The chief's weights, with what it remembers of an unfinished run.
SEXP cpp_job_share_weights(SEXP group, SEXP weights) {
  const bool is_chief = as_group(group).rank() == 0;
  const WeightsHandle& own = as_weights(weights);
  NamedTensors shared = broadcast_tensors(
      as_group(group),
      is_chief ? pack_checkpoint(own.store->on_host(), own.memory) : NamedTensors(), 0);
  if (is_chief) return weights;
  const RunMemory memory = unpack_checkpoint(shared);
  return r_weights(shared, memory);
}

SEXP cpp_input_fingerprint(SEXP run) {
  const BatchHandle batch = as_batch(field(run, "batch_handles"));
  return r_string(text(as_source(batch.layout, field(run, "input"))->fingerprint()));
}

void cpp_graph_replicate(SEXP graph, int replicas) { replicate(*as_graph(graph), replicas); }

const EntryPoints kJobEntries{
    ENTRY(cpp_job_start),         ENTRY(cpp_job_exit),          ENTRY(cpp_job_open),
    ENTRY(cpp_job_close),         ENTRY(cpp_job_broadcast),     ENTRY(cpp_job_gather),
    ENTRY(cpp_job_share_weights), ENTRY(cpp_input_fingerprint), ENTRY(cpp_graph_replicate)};
