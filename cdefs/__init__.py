"""The C declarations of NVIDIA's libraries, and the tools that write, check and build them."""
