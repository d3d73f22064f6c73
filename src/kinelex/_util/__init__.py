"""Plumbing that knows nothing of bodies: compiling, threads and safe writing."""
