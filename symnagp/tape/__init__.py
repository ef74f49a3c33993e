"""Expression trees as flat postfix arrays, and the kernels that evaluate, differentiate, bound and rewrite them."""
