#include "distribute/mpi.h"

#include "core/error.h"

#ifdef TENTERHOOK_MPI_LIBRARY
#define OMPI_SKIP_MPICXX
#define MPICH_SKIP_MPICXX
#include <mpi.h>

#include <algorithm>
#include <array>
#include <limits>

#include "core/polling.h"
#include "core/shared_library.h"
#endif

namespace tenterhook {

#ifdef TENTERHOOK_MPI_LIBRARY
namespace {

// MPI counts in ints.
constexpr int64_t kMostInACall = int64_t{1} << 27;

bool is_ours_to_end = false;

struct MpiLibrary {
  SharedLibrary file{TENTERHOOK_MPI_FOLDER, TENTERHOOK_MPI_LIBRARY};
  decltype(&MPI_Allgatherv) allgatherv = TENTERHOOK_FIND(file, MPI_Allgatherv);
  decltype(&MPI_Allreduce) allreduce = TENTERHOOK_FIND(file, MPI_Allreduce);
  decltype(&MPI_Bcast) bcast = TENTERHOOK_FIND(file, MPI_Bcast);
  decltype(&MPI_Comm_dup) comm_dup = TENTERHOOK_FIND(file, MPI_Comm_dup);
  decltype(&MPI_Comm_free) comm_free = TENTERHOOK_FIND(file, MPI_Comm_free);
  decltype(&MPI_Comm_rank) comm_rank = TENTERHOOK_FIND(file, MPI_Comm_rank);
  decltype(&MPI_Comm_set_errhandler) comm_set_errhandler =
      TENTERHOOK_FIND(file, MPI_Comm_set_errhandler);
  decltype(&MPI_Comm_size) comm_size = TENTERHOOK_FIND(file, MPI_Comm_size);
  decltype(&MPI_Comm_split_type) comm_split_type = TENTERHOOK_FIND(file, MPI_Comm_split_type);
  decltype(&MPI_Error_string) error_string = TENTERHOOK_FIND(file, MPI_Error_string);
  decltype(&MPI_Finalize) finalize = TENTERHOOK_FIND(file, MPI_Finalize);
  decltype(&MPI_Finalized) finalized = TENTERHOOK_FIND(file, MPI_Finalized);
  decltype(&MPI_Iallgather) iallgather = TENTERHOOK_FIND(file, MPI_Iallgather);
  decltype(&MPI_Init_thread) init_thread = TENTERHOOK_FIND(file, MPI_Init_thread);
  decltype(&MPI_Initialized) initialized = TENTERHOOK_FIND(file, MPI_Initialized);
  decltype(&MPI_Test) test = TENTERHOOK_FIND(file, MPI_Test);
};

// Loaded on first use, so that the package itself loads on a machine without MPI.
const MpiLibrary& mpi() {
  static const MpiLibrary library;
  return library;
}

// Open MPI's constants, such as MPI_BYTE, are the addresses of variables in its library.
#ifdef OPEN_MPI
#undef OMPI_PREDEFINED_GLOBAL
#define OMPI_PREDEFINED_GLOBAL(type, variable)                     \
  [] {                                                             \
    static auto* const address = mpi().file.find<type>(#variable); \
    return address;                                                \
  }()
#endif

void check_mpi(int status) {
  if (status == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> message{};
  int length = 0;
  mpi().error_string(status, message.data(), &length);
  fail(ErrorCode::kUnavailable, "MPI failed: ", std::string_view(message.data(), length), ".");
}

// A blocking call would spin for as long as the chief saves, or works alone.
void wait_politely(MPI_Request& request) {
  poll_until([&request](double /*seconds*/) {
    int is_done = 0;
    check_mpi(mpi().test(&request, &is_done, MPI_STATUS_IGNORE));
    return is_done != 0;
  });
}

class MpiTransport final : public Transport {
 public:
  MpiTransport() {
    check_mpi(mpi().comm_dup(MPI_COMM_WORLD, &world_));
    check_mpi(mpi().comm_set_errhandler(world_, MPI_ERRORS_RETURN));
    check_mpi(mpi().comm_rank(world_, &rank_));
    check_mpi(mpi().comm_size(world_, &size_));
    counts_.resize(size_);
    offsets_.resize(size_);
  }

  int rank() const override { return rank_; }
  int size() const override { return size_; }

  void exchange(const void* own, void* all, int64_t bytes) override {
    MPI_Request request = MPI_REQUEST_NULL;
    const auto count = static_cast<int>(bytes);
    check_mpi(mpi().iallgather(own, count, MPI_BYTE, all, count, MPI_BYTE, world_, &request));
    wait_politely(request);
  }

  void gather(const void* own, void* all, const std::vector<int64_t>& bytes) override {
    int64_t total = 0;
    for (int i = 0; i < size_; total += bytes[i++]) {
      counts_[i] = static_cast<int>(bytes[i]);
      offsets_[i] = static_cast<int>(total);
    }
    if (total > std::numeric_limits<int>::max()) {
      fail(ErrorCode::kResourceExhausted,
           "The ranks can't gather more than 2 GB at once.\nUse smaller batches.");
    }
    check_mpi(mpi().allgatherv(own, counts_[rank_], MPI_BYTE, all, counts_.data(), offsets_.data(),
                               MPI_BYTE, world_));
  }

  void sum(const Tensor& own, const Tensor& total) override {
    MPI_Datatype type = own.dtype() == DType::kFloat32 ? MPI_FLOAT : MPI_DOUBLE;
    for (int64_t done = 0; done < own.elements(); done += kMostInACall) {
      const int64_t offset = done * size_of(own.dtype());
      const auto count = static_cast<int>(std::min(kMostInACall, own.elements() - done));
      check_mpi(
          mpi().allreduce(own.raw() + offset, total.raw() + offset, count, type, MPI_SUM, world_));
    }
  }

  void broadcast(void* data, int64_t bytes, int root) override {
    for (int64_t done = 0; done < bytes; done += kMostInACall) {
      const auto count = static_cast<int>(std::min(kMostInACall, bytes - done));
      check_mpi(mpi().bcast(static_cast<std::byte*>(data) + done, count, MPI_BYTE, root, world_));
    }
  }

 private:
  MPI_Comm world_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 1;
  std::vector<int> counts_;
  std::vector<int> offsets_;
};

}  // namespace

void check_has_mpi() { mpi(); }

MpiJob start_mpi() {
  int has_started = 0;
  check_mpi(mpi().initialized(&has_started));
  if (has_started == 0) {
    // MPI's plug-ins expect its symbols to be public.
    mpi().file.publish_symbols();
    int provided = 0;
    check_mpi(mpi().init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided));
    is_ours_to_end = true;
  }
  MpiJob job{std::make_shared<MpiTransport>()};
  MPI_Comm machine = MPI_COMM_NULL;
  check_mpi(
      mpi().comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine));
  check_mpi(mpi().comm_rank(machine, &job.local_rank));
  check_mpi(mpi().comm_free(&machine));
  return job;
}

bool has_mpi_ended() {
  int has_ended = 0;
  mpi().finalized(&has_ended);
  return has_ended != 0;
}

void end_mpi() {
  if (is_ours_to_end) mpi().finalize();
}

#else

void check_has_mpi() { fail(ErrorCode::kUnavailable, "The package was installed without MPI."); }

MpiJob start_mpi() {
  fail(ErrorCode::kUnavailable,
       "This is one of several ranks, but tenterhook was installed without MPI.\nInstall it again "
       "with `mpicc` on the PATH.");
}

bool has_mpi_ended() { return true; }

void end_mpi() {}

#endif

}  // namespace tenterhook
