#pragma once

// Marks a function that a GPU runs too. A constexpr function needs no mark.
#if defined(__CUDACC__)
#define TENTERHOOK_HOST_DEVICE __host__ __device__
#else
#define TENTERHOOK_HOST_DEVICE
#endif
