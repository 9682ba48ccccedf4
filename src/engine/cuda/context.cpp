#include "cuda/context.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/error.h"
#include "core/memory.h"

namespace tenterhook::gpu {
namespace {

constexpr int64_t kBufferBytes = int64_t{4} << 20;

}  // namespace

Context::Context(std::unique_ptr<Driver> driver) : driver_(std::move(driver)) {
  for (PinnedBuffer& buffer : buffers_) buffer = {pin(kBufferBytes), driver_->make_event()};
  fault_ = reinterpret_cast<Fault*>(driver_->allocate(sizeof(Fault)));
  if (fault_ == nullptr) fail_to_allocate(sizeof(Fault), std::nullopt);
  clear_fault();
}

Context::~Context() {
  if (is_cuda_inherited()) return;
  driver().release(reinterpret_cast<std::byte*>(fault_));
  for (const PinnedBuffer& buffer : buffers_) driver_->release_pinned(buffer.memory);
}

int64_t Context::available_bytes(std::optional<int64_t> limit) const {
  const int64_t free = driver().free_bytes();
  return limit ? std::clamp<int64_t>(*limit - bytes_in_use_, 0, free) : free;
}

void Context::fail_to_allocate(int64_t bytes, std::optional<int64_t> limit) const {
  fail(ErrorCode::kResourceExhausted, "Can't allocate ", format_bytes(bytes),
       " on the GPU.\nThe engine holds ", format_bytes(bytes_in_use_), " there, ",
       limit ? text("its `memory_limit` is ", format_bytes(*limit), ", ") : "", "and ",
       format_bytes(driver().free_bytes()), " are free.\nUse smaller batches, or the CPU.");
}

void Context::check_room(int64_t bytes, std::optional<int64_t> limit) const {
  if (bytes > available_bytes(limit)) fail_to_allocate(bytes, limit);
}

std::shared_ptr<std::byte> Context::allocate(int64_t bytes, std::optional<int64_t> limit) {
  if (limit && bytes > *limit - bytes_in_use_) fail_to_allocate(bytes, limit);
  std::byte* memory = driver().allocate(std::max<int64_t>(bytes, 1));
  if (memory == nullptr) fail_to_allocate(bytes, limit);
  allocations_.emplace(memory, bytes);
  bytes_in_use_ += bytes;
  return {memory, [self = shared_from_this(), bytes](std::byte* released) mutable {
            self->allocations_.erase(released);
            self->bytes_in_use_ -= bytes;
            if (!is_cuda_inherited()) self->driver().release(released);
            // `workspace_` can keep this deleter alive, which must not keep the context.
            self.reset();
          }};
}

std::shared_ptr<std::byte> Context::workspace(int64_t bytes, std::optional<int64_t> limit) {
  std::shared_ptr<std::byte> memory = workspace_.lock();
  if (memory && bytes <= workspace_bytes_) return memory;
  workspace_ = memory = allocate(bytes, limit);
  workspace_bytes_ = bytes;
  return memory;
}

void Context::reserve(std::optional<int64_t> limit) {
  if (limit ? reserved_bytes_ >= *limit : reserved_bytes_ > 0) return;
  // The rest is for the libraries, which allocate for themselves.
  const int64_t bytes = limit ? *limit - bytes_in_use_ : driver().free_bytes() / 10 * 9;
  if (bytes <= 0) return;
  if (!driver().reserve(bytes)) fail_to_allocate(bytes, limit);
  reserved_bytes_ = bytes + bytes_in_use_;
}

std::byte* Context::pin(int64_t bytes) {
  std::byte* memory = driver().allocate_pinned(bytes);
  if (memory != nullptr) return memory;
  fail(ErrorCode::kResourceExhausted, "Can't pin ", format_bytes(bytes),
       " of this machine's memory for the GPU.");
}

std::shared_ptr<std::byte> Context::allocate_pinned(int64_t bytes) {
  return {pin(bytes + kBufferSlack), [self = shared_from_this()](std::byte* released) {
            if (!is_cuda_inherited()) self->driver_->release_pinned(released);
          }};
}

bool Context::holds(const std::byte* start, int64_t bytes) const {
  auto allocation = allocations_.upper_bound(start);
  if (allocation == allocations_.begin()) return false;
  --allocation;
  const auto address = [](const std::byte* memory) { return reinterpret_cast<intptr_t>(memory); };
  return address(start) - address(allocation->first) + bytes <= allocation->second;
}

void Context::upload(void* to, const void* from, int64_t bytes) {
  for (int64_t done = 0; done < bytes;) {
    if (buffer_filled_ == kBufferBytes) {
      driver();
      buffers_[0].was_read->record();
      buffers_[1].was_read->wait();
      std::swap(buffers_[0], buffers_[1]);
      buffer_filled_ = 0;
    }
    Driver& stream = driver();
    const int64_t piece = std::min(bytes - done, kBufferBytes - buffer_filled_);
    std::byte* pinned = buffers_[0].memory + buffer_filled_;
    std::memcpy(pinned, static_cast<const std::byte*>(from) + done, piece);
    stream.copy(static_cast<std::byte*>(to) + done, pinned, piece, Driver::Direction::kToDevice);
    buffer_filled_ += (piece + kBufferAlignment - 1) / kBufferAlignment * kBufferAlignment;
    done += piece;
  }
}

void Context::download(void* to, const void* from, int64_t bytes) {
  if (bytes == 0) return;
  driver().copy(to, from, bytes, Driver::Direction::kToHost);
  driver().synchronize();
}

int64_t Context::number_of(const std::string& table_name) {
  const auto known = std::find(table_names_.begin(), table_names_.end(), table_name);
  const int64_t number = known - table_names_.begin();
  if (known == table_names_.end()) table_names_.push_back(table_name);
  return number;
}

void Context::clear_fault() {
  const Fault none{};
  upload(fault_, &none, sizeof(none));
}

void Context::wait() {
  Fault fault{};
  download(&fault, fault_, sizeof(fault));
  if (!fault.problem) return;
  clear_fault();
  fail_with(fault.problem, table_names_.at(fault.table_name));
}

}  // namespace tenterhook::gpu
