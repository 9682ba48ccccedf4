#include "runtime/variable_store.h"

#include <algorithm>

namespace tenterhook {

const Tensor* VariableStore::find(const std::string& name) const {
  const auto entry = variables_.find(name);
  return entry == variables_.end() ? nullptr : &entry->second;
}

void VariableStore::insert(const std::string& name, const Tensor& value) {
  variables_.insert_or_assign(name, device_->copy_from_host(value));
  mark_changed();
}

void VariableStore::move_into(const std::string& name, const Tensor& memory) {
  Tensor staging;
  if (const Tensor* old = find(name)) device_->upload(device_->download(*old, staging), memory);
  variables_.insert_or_assign(name, memory);
  mark_changed();
}

void VariableStore::clear() {
  variables_.clear();
  mark_changed();
}

NamedTensors VariableStore::on_host() const {
  NamedTensors tensors;
  for (const auto& [name, variable] : variables_) {
    Tensor staging;
    tensors.emplace(name, device_->download(variable, staging));
  }
  return tensors;
}

bool VariableStore::is_finite() const {
  const NamedTensors tensors = on_host();
  return std::all_of(tensors.begin(), tensors.end(),
                     [](const auto& entry) { return entry.second.is_finite(); });
}

}  // namespace tenterhook
