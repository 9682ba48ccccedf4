#include "distribute/ranks.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <utility>

#include "core/hash.h"
#include "io/bytes.h"

namespace tenterhook {
namespace {

using Topic = Group::Topic;

void append_sized(std::string& bytes, std::string_view part) {
  append_varint(bytes, part.size());
  bytes += part;
}

// Unlike a tensor archive, this carries strings. It is never stored.
std::string encode(const NamedTensors& tensors) {
  std::string bytes;
  for (const auto& [name, tensor] : tensors) {
    append_sized(bytes, name);
    append_fixed(bytes, tensor.dtype());
    append_fixed(bytes, tensor.shape());
    if (tensor.dtype() == DType::kString) {
      append_varint(bytes, tensor.type().dictionary->size());
      for (const std::string& word : *tensor.type().dictionary) append_sized(bytes, word);
    }
    bytes += bytes_of(tensor);
  }
  return bytes;
}

NamedTensors decode(std::string_view bytes) {
  NamedTensors tensors;
  for (ByteReader reader(bytes); !reader.at_end();) {
    const std::string name(reader.take(reader.varint()));
    TensorType type{reader.fixed<DType>(), reader.fixed<Shape>()};
    if (type.dtype == DType::kString) {
      Strings words(reader.varint());
      for (std::string& word : words) word = reader.take(reader.varint());
      type.dictionary = std::make_shared<const Strings>(std::move(words));
    }
    const Tensor& tensor = tensors[name] = Tensor(type);
    std::memcpy(tensor.raw(), reader.take(tensor.bytes()).data(), tensor.bytes());
  }
  return tensors;
}

}  // namespace

NamedTensors broadcast_tensors(Group& group, const NamedTensors& tensors, int root) {
  const bool is_root = group.rank() == root;
  const std::string bytes = group.broadcast(is_root ? encode(tensors) : "", root);
  return is_root ? tensors : decode(bytes);
}

Ranks::Ranks(const std::shared_ptr<Group>& group, Mode mode, Source& input, bool shares_input)
    : collective_(std::make_shared<GroupCollective>(group)),
      group_(*group),
      is_training_(mode == Mode::kTrain),
      source_(input, shares_input ? Shard{group->rank(), group->size()} : Shard{}, is_training_) {
  if (shares_input || !is_training_) return;
  uint64_t fingerprint = 0;
  for (const std::string& each : group_.gather(text(input.fingerprint()))) {
    fingerprint = hash_bytes(each, fingerprint);
  }
  source_.set_fingerprint(fingerprint);
}

std::shared_ptr<Device> Ranks::agree_on_device(const std::shared_ptr<Device>& chosen, bool insists,
                                               const std::shared_ptr<Device>& cpu, Host& host) {
  enum Stance : int64_t { kOnCpu, kOnGpu, kInsistsOnGpu };
  if (!is_training_) return chosen;
  const Stance own = chosen->accelerator() == nullptr ? kOnCpu : insists ? kInsistsOnGpu : kOnGpu;
  std::map<int64_t, int> first_rank_with;
  int rank = 0;
  for (const Group::Vote& vote : group_.vote({Topic::kDevice, 0, own})) {
    first_rank_with.emplace(vote.count, rank++);
  }
  if (first_rank_with.count(kOnCpu) == 0 || first_rank_with.size() == 1) return chosen;
  if (first_rank_with.count(kInsistsOnGpu) > 0) {
    fail(ErrorCode::kInvalidArgument, "Rank ", first_rank_with[kInsistsOnGpu],
         " asks for a GPU, but rank ", first_rank_with[kOnCpu],
         " is on the CPU.\nGive every rank the same `device`.");
  }
  if (group_.rank() == 0) {
    host.log(LogLevel::kInfo, text("Rank ", first_rank_with[kOnCpu],
                                   " has no GPU that it can use, so every rank uses its CPU."));
  }
  return cpu;
}

void Ranks::join(Session& session, const Values& /*batch_blocks*/) {
  replica_.emplace(session, group_.rank());
  if (!is_training_) return;
  for (const Replica::Store store : Replica::kStores) spread(store, 0);
  replica_->note_unchanged();
}

void Ranks::spread(Replica::Store store, int root) {
  const bool is_root = group_.rank() == root;
  const NamedTensors variables =
      broadcast_tensors(group_, is_root ? replica_->variables(store) : NamedTensors(), root);
  if (!is_root) replica_->take(store, variables);
}

std::string Ranks::agree_on_step(const std::string& stop_reason) {
  Portion portion = source_.portion_of(source_.shard().index);
  if (!is_training_) {
    portion.total *= size() / source_.shard().count;
    if (stop_reason.empty()) replica_->set_portion(portion);
    return stop_reason;
  }
  constexpr int64_t kStops = -1;
  const auto& votes = group_.vote({Topic::kStep, 0, stop_reason.empty() ? portion.own : kStops});
  portion.most = portion.total = 0;
  for (int rank = 0; rank < size(); ++rank) {
    if (votes[rank].count == kStops) return group_.broadcast(stop_reason, rank);
    portion.most = std::max(portion.most, votes[rank].count);
    portion.total += votes[rank].count;
  }
  replica_->set_portion(portion);
  return {};
}

void Ranks::spread_changes() {
  const auto bit_of = [](Replica::Store store) { return int64_t{1} << static_cast<int>(store); };
  int64_t changes = 0;
  for (const Replica::Store store : Replica::kStores) {
    if (replica_->has_changed(store)) changes |= bit_of(store);
  }
  const auto& votes = group_.vote({Topic::kChanges, 0, changes});
  std::array<int, Replica::kStores.size()> roots{};
  for (size_t i = 0; i < roots.size(); ++i) {
    const auto has_change = [&](const Group::Vote& vote) {
      return (vote.count & bit_of(Replica::kStores[i])) != 0;
    };
    roots[i] =
        static_cast<int>(std::find_if(votes.begin(), votes.end(), has_change) - votes.begin());
  }
  for (size_t i = 0; i < roots.size(); ++i) {
    if (roots[i] < size()) spread(Replica::kStores[i], roots[i]);
  }
}

void Ranks::run_step(const Work& work, const std::function<void()>& run_own) {
  if (!is_training_) return run_own();
  spread_changes();
  replica_->set_random_counter(work.random_counter);
  collective_->in_step(run_own);
  replica_->note_unchanged();
}

void Ranks::note_common_changes() { replica_->note_unchanged(); }

// A model may assign its own rows' values to a variable, so the chief's go to all regardless.
void Ranks::finish() {
  if (!is_training_) return;
  spread_changes();
  spread(Replica::Store::kLasting, 0);
}

double Ranks::common_time(double own_time) {
  return is_training_ ? group_.vote({Topic::kTime, 0, 0, own_time})[0].number : own_time;
}

std::vector<double> Ranks::join_numbers(const std::vector<double>& own) {
  const std::string_view bytes(reinterpret_cast<const char*>(own.data()),
                               own.size() * sizeof(double));
  std::vector<double> all;
  for (const std::string& each : group_.gather(bytes)) {
    for (ByteReader reader(each); !reader.at_end();) all.push_back(reader.fixed<double>());
  }
  return all;
}

void Ranks::add_up(const Values& variables) {
  Session& session = replica_->session();
  for (const Value& variable : variables) {
    const Tensor& own = session.read(variable);
    const Tensor total(own.type());
    group_.vote({Topic::kSum, hash_bytes(text(own.type()))});
    group_.transport().sum(own, total);
    session.assign(variable, total);
  }
}

}  // namespace tenterhook
