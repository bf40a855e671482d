"""Write cdefs/generated from NVIDIA's pinned wheels, and check it against a compiler.

Needs gcc, g++ and the package index. All the wheels together are a download of about 5 GB.
"""

from __future__ import annotations

import argparse
import sys
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from cdefs.build import GENERATED, build_in_place, module_source
from cdefs.generate import generate
from cdefs.libraries import LIBRARIES, MAJORS
from cdefs.parse import read_api
from cdefs.verify import compare, mismatches
from cdefs.wheels import include_dirs


def update(name: str, cache: Path, check_only: bool) -> list[str]:
    """Regenerate and verify one library. Returns what is wrong."""
    library = LIBRARIES[name]
    folders = {major: include_dirs(library, major, cache) for major in MAJORS}
    for file, text in generate(name, library, folders).items():
        path = GENERATED / file
        if not check_only:
            path.write_text(text, encoding="utf-8")
        elif not path.exists() or path.read_text(encoding="utf-8") != text:
            return [f"{path} differs from the headers: run `python -m cdefs {name}`"]

    module: dict[str, Any] = {}
    exec(module_source(name), module)
    problems = []
    for major, dirs in folders.items():
        api = read_api(library, dirs)
        facts = compare(library, api, module, dirs)
        label = f"{name}, CUDA {major}"
        print(f"{label}: compared {len(api.functions)} prototypes and {len(facts)} values")
        problems += [f"{label}: {line}" for line in mismatches(facts, major == MAJORS[0])]
    return problems


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m cdefs", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"of {', '.join(LIBRARIES)}; all by default")
    parser.add_argument("--check", action="store_true", help="write nothing; fail on a difference")
    parser.add_argument(
        "--cache",
        type=Path,
        default=user_cache_path("cuda_accel") / "headers",
        help="where the wheels' headers are kept (default: %(default)s)",
    )
    args = parser.parse_args()
    if unknown := [name for name in args.names if name not in LIBRARIES]:
        parser.error(f"unknown library {unknown[0]!r}: choose from {', '.join(LIBRARIES)}")

    problems = []
    for name in args.names or LIBRARIES:
        problems += update(name, args.cache, args.check)
    if not args.check:
        build_in_place()
    for problem in problems:
        print(problem, file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
