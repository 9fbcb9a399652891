"""Compiling numeric loops with numba, and keeping the results."""
