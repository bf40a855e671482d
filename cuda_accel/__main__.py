"""`python -m cuda_accel`, the same as the `cuda-accel` command."""

import sys

from .cli import main

if __name__ == "__main__":
    sys.exit(main())
