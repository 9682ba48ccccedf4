#include "runtime/variable_store.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/error.h"

namespace tenterhook {

const TensorType* VariableStore::type_of(const std::string& name) const {
  const auto entry = variables_.find(name);
  return entry == variables_.end() ? nullptr : &entry->second.type();
}

NamedTypes VariableStore::types() const { return types_of(variables_); }

void VariableStore::insert(const std::string& name, const Tensor& value) {
  variables_.insert_or_assign(name, value.clone());
  copies_.erase(name);
  ++version_;
}

void VariableStore::move_into(const std::string& name, const Tensor& memory,
                              std::function<void()> before_write) {
  Tensor staging;
  if (type_of(name) != nullptr) {
    before_write();
    std::memmove(memory.raw(), read(name, staging).raw(), memory.bytes());
  }
  before_writes_.push_back(std::move(before_write));
  variables_.insert_or_assign(name, memory);
  copies_.erase(name);
  ++version_;
}

// Not into the home, which would then be part old and part new if the device failed.
const Tensor& VariableStore::read(const std::string& name, Tensor& staging) const {
  const auto copy = newer_ == Side::kAccelerator ? copies_.find(name) : copies_.end();
  return copy == copies_.end() ? variables_.at(name)
                               : accelerator_->download(copy->second, staging);
}

NamedTensors VariableStore::on_host() const {
  if (newer_ == Side::kAccelerator) synchronize();
  return variables_;
}

bool VariableStore::is_finite() const {
  const NamedTensors tensors = on_host();
  return std::all_of(tensors.begin(), tensors.end(),
                     [](const auto& entry) { return entry.second.is_finite(); });
}

std::shared_ptr<void> VariableStore::share_with(const std::shared_ptr<Device>& device) {
  if (side_of(*device) == Side::kHost) return nullptr;
  if (sharers_++ == 0) accelerator_ = device;
  return {this, [self = shared_from_this()](void*) { self->stop_sharing(self.use_count() > 1); }};
}

void VariableStore::stop_sharing(bool is_still_wanted) {
  try {
    if (is_still_wanted && newer_ == Side::kAccelerator) synchronize();
  } catch (const Error&) {
    // The device has failed, or is another process's. The host keeps the values that it last saw.
    newer_ = Side::kHost;
    ++version_;
  }
  if (--sharers_ > 0) return;
  copies_.clear();
  accelerator_.reset();
  newer_ = Side::kNeither;
}

const Tensor& VariableStore::memory_on(Device& device, const std::string& name) {
  const Tensor& home = variables_.at(name);
  if (side_of(device) == Side::kHost) return home;
  if (const auto copy = copies_.find(name); copy != copies_.end()) return copy->second;
  return copies_.emplace(name, device.copy_from_host(home)).first->second;
}

void VariableStore::synchronize() const {
  for (const auto& [name, copy] : copies_) {
    Tensor home = variables_.at(name);
    if (newer_ == Side::kHost) {
      accelerator_->upload(home, copy);
    } else {
      accelerator_->download(copy, home);
    }
  }
  newer_ = Side::kNeither;
}

}  // namespace tenterhook
