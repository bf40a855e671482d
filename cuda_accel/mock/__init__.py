"""NVIDIA's libraries on the CPU: the same C names, pointers and status codes."""
