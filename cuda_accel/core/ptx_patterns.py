"""Regular expressions for PTX that the compiler, the launch and the mock's linker share."""

NAME = r"[A-Za-z_$%][\w$]*+"
#: A kernel's or a function's heading as far as its name, which is the group.
FUNCTION = rf"\.(?:func|entry)\s*+(?:\([^()]*+\)\s*+)?({NAME})"
