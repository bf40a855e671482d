"""docs/reference/ptx-coverage.md, from the recording and coverage_page.md."""

from collections import Counter
from pathlib import Path

from . import programs, recording, scalar_forms

PAGE = Path(__file__).parents[4] / "docs" / "reference" / "ptx-coverage.md"
_TEMPLATE = Path(__file__).with_name("coverage_page.md")


def _opcodes(snippets, among):
    labels = (snippet.label for snippet in snippets if snippet.label in among)
    return [label.split()[0].partition(".")[0] for label in labels]


def _counted(names):
    return ", ".join(f"`{name}` ({count})" for name, count in sorted(Counter(names).items()))


def render(recorded):
    scalar = list(scalar_forms.snippets())
    exact, bounded = _opcodes(scalar, recorded.digests), _opcodes(scalar, recorded.values)
    moving = _opcodes(recording.moving_snippets(), recorded.digests)
    tiles = [form.family for form in recording.tile_forms() if form.label in recorded]
    kernels = [program.name for group in programs.PROGRAMS.values() for program in group]
    return _TEMPLATE.read_text(encoding="utf-8").format(
        device=recorded.device,
        n_scalar=len(exact) + len(bounded),
        exact=_counted(exact),
        bounded=_counted(bounded),
        n_moving=len(moving),
        moving=_counted(moving),
        n_tiles=len(tiles),
        tiles=_counted(tiles),
        n_textures=len(recorded.textures),
        n_kernels=sum(name in recorded for name in kernels),
        n_exact_kernels=sum(name in recorded.digests for name in kernels),
    )
