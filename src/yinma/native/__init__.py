"""Machine-level tools for kernels: compiling, vectors and CPython objects."""
