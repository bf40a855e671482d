"""The quick start, and the code in the README and the guide, run as written."""

import re
from pathlib import Path

import pytest
from support import BACKEND, needs_nvrtc, output_of

ROOT = Path(__file__).parent.parent


def snippets(page):
    return re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def test_the_quick_start():
    output = output_of((ROOT / "examples/quickstart.py").read_text())
    assert "matches NumPy" in output
    assert repr(BACKEND) in output


@needs_nvrtc
def test_the_readme():
    assert output_of(snippets("README.md")[0]) == "[0. 2. 4.]\n"


@needs_nvrtc
def test_the_guide():
    first, *rest = snippets("docs/guide.md")
    assert output_of("\n".join([first, "dev = ca.open_device()", *rest])).startswith(BACKEND)


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda p: p.name
)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    for target in re.findall(r"\]\((?!https?:)([^)#]*)", prose):
        assert (page.parent / target).exists(), target
