"""A bundle: the in-game part of this package, its kernels as machine code, and snapshots."""
