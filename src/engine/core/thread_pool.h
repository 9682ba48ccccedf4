#pragma once

#include <cstdint>

namespace tenterhook {

using TaskFunction = void (*)(const void* context, int64_t task);

/// Runs tasks 0 to `count - 1` on the caller and up to `threads - 1` workers of the process's pool,
/// and rethrows the first exception once all have ended. Workers start on first use, afresh in a
/// forked child, and flush denormals. If the pool is busy, the caller runs every task itself.
void run_tasks(int threads, int64_t count, TaskFunction function, const void* context);

/// Calls `body(task)` for each task. Which thread takes which task is not fixed, so tasks must
/// write to separate places. Never allocates once the workers exist.
template <typename Body>
void parallel_for(int threads, int64_t count, const Body& body) {
  if (threads <= 1 || count <= 1) {
    for (int64_t task = 0; task < count; ++task) body(task);
    return;
  }
  run_tasks(
      threads, count,
      [](const void* context, int64_t task) { (*static_cast<const Body*>(context))(task); }, &body);
}

/// Calls `body(first, count)` on consecutive ranges of `chunk` items that cover `total`. The ranges
/// don't depend on `threads`, so neither does the result.
template <typename Body>
void parallel_chunks(int threads, int64_t total, int64_t chunk, const Body& body) {
  if (total <= chunk) {
    body(int64_t{0}, total);
    return;
  }
  parallel_for(threads, (total + chunk - 1) / chunk, [&](int64_t task) {
    const int64_t first = task * chunk;
    body(first, total - first < chunk ? total - first : chunk);
  });
}

}  // namespace tenterhook
