"""JIT options, arrays, linear algebra, elementary functions, intervals and random numbers, for numba kernels."""
