#pragma once

// R's default flags ask for debugging data. Following each variable through the optimised code
// takes GCC a sixth of the build's time, and line numbers and backtraces don't need that. Before
// version 12, this pragma would also reset the flags of the command line.
#if defined(__OPTIMIZE__) && __GNUC__ >= 12 && !defined(__clang__) && !defined(__NVCC__)
#pragma GCC optimize("no-var-tracking", "no-var-tracking-assignments")
#endif
