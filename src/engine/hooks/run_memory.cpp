#include "hooks/run_memory.h"

#include "core/error.h"

namespace tenterhook {
namespace {

constexpr const char* kOurs = "tenterhook/";
constexpr double kRunMemoryVersion = 2;

}  // namespace

void add_under(NamedTensors& to, const std::string& prefix, const NamedTensors& tensors) {
  for (const auto& [name, tensor] : tensors) to[prefix + name] = tensor;
}

NamedTensors entries_under(const NamedTensors& tensors, const std::string& prefix) {
  NamedTensors found;
  for (auto entry = tensors.lower_bound(prefix);
       entry != tensors.end() && entry->first.compare(0, prefix.size(), prefix) == 0; ++entry) {
    found[entry->first.substr(prefix.size())] = entry->second;
  }
  return found;
}

double stored_number(const NamedTensors& tensors, const std::string& name) {
  const auto entry = tensors.find(name);
  if (entry == tensors.end() || entry->second.elements() != 1) {
    fail(ErrorCode::kDataLoss, "The checkpoint lacks the number `", name, "`.");
  }
  return entry->second.at(0);
}

NamedTensors pack_checkpoint(NamedTensors variables, const RunMemory& memory) {
  require(entries_under(variables, kOurs).empty(), "A variable's name can't start with `", kOurs,
          "`.");
  NamedTensors ours{{"format_version", Tensor::scalar(DType::kInt64, kRunMemoryVersion)}};
  add_under(ours, "metadata/", memory.metadata);
  add_under(ours, "progress/", memory.progress);
  add_under(ours, "iterators/", memory.iterators);
  add_under(variables, kOurs, ours);
  return variables;
}

RunMemory unpack_checkpoint(NamedTensors& contents) {
  const NamedTensors ours = entries_under(contents, kOurs);
  if (ours.empty()) return {};
  const double version = stored_number(ours, "format_version");
  if (version != 1 && version != kRunMemoryVersion) {
    fail(ErrorCode::kDataLoss, "The checkpoint has format version ", version,
         ", which this tenterhook can't read.\nInstall a newer tenterhook.");
  }
  for (const auto& entry : ours) contents.erase(kOurs + entry.first);
  return {entries_under(ours, "metadata/"), entries_under(ours, "progress/"),
          entries_under(ours, "iterators/")};
}

}  // namespace tenterhook
