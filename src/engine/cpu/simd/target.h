#pragma once

// Compiles the functions between the two macros for an instruction set, with no compiler flag.
// Include every standard header before the first, so that its inline code stays portable.

#define TENTERHOOK_PRAGMA(words) _Pragma(#words)

#if defined(__clang__)
#define TENTERHOOK_BEGIN_TARGET(features) \
  TENTERHOOK_PRAGMA(clang attribute push(__attribute__((target(features))), apply_to = function))
#define TENTERHOOK_END_TARGET TENTERHOOK_PRAGMA(clang attribute pop)
#define TENTERHOOK_UNROLL TENTERHOOK_PRAGMA(unroll)
#else
#define TENTERHOOK_BEGIN_TARGET(features) \
  TENTERHOOK_PRAGMA(GCC push_options) TENTERHOOK_PRAGMA(GCC target(features))
#define TENTERHOOK_END_TARGET TENTERHOOK_PRAGMA(GCC pop_options)
#define TENTERHOOK_UNROLL TENTERHOOK_PRAGMA(GCC unroll 16)
#endif
