"""The WebGPU backend. It runs the front ends' operations as WGSL: see `operations.TABLE`.

A shader is compiled on first use, and serves every size. A buffer cannot be bound both to read and
to write, so an operation in place binds it once, and copies other inputs that overlap it.
"""
