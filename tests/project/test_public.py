"""The public surface is the one in the API reference, and all of it is described."""

import inspect
import re
import runpy
import types
import typing

import pytest
from support import ROOT

import cuda_accel as ca

reference = types.SimpleNamespace(**runpy.run_path(str(ROOT / "docs" / "generate.py")))
PUBLIC = {name: x for section in reference.sections().values() for name, x in section.items()}
LISTED = list(PUBLIC.values())


def entries():
    for name, thing in PUBLIC.items():
        yield name, reference.describe(name, thing)
        if inspect.isclass(thing):
            yield from ((f"{name}.{e.name}", e) for e in reference.members(thing, LISTED))


def test_the_reference_is_current():
    written = reference.PAGE.read_text("utf-8").splitlines()
    assert written == reference.page().splitlines(), (
        "a public name, signature or docstring has changed. If that is meant, and breaks no "
        "program, run: python docs/generate.py"
    )


def test_every_public_name_has_a_docstring():
    assert [name for name, entry in entries() if entry.code and not entry.text] == []


def classes_in(annotation):
    if arguments := typing.get_args(annotation):
        return [cls for argument in arguments for cls in classes_in(argument)]
    return [annotation] if inspect.isclass(annotation) else []


def test_whatever_a_public_call_returns_is_public():
    names = {thing.__name__ for thing in LISTED if inspect.isclass(thing)}
    unlisted = set()
    for name, entry in entries():
        # A backend deals in the package's own blocks.
        if not inspect.isfunction(entry.code) or name.startswith("Backend."):
            continue
        function = inspect.unwrap(entry.code)
        for word in re.findall(
            r"(?<![.\"'])\b[A-Z]\w+", str(function.__annotations__.get("return"))
        ):
            if word in function.__globals__:
                found = classes_in(function.__globals__[word])
                ours = [cls for cls in found if cls.__module__.startswith("cuda_accel")]
                unlisted |= {(name, cls) for cls in ours if cls not in LISTED}
            elif word not in {*names, "None", "BaseException", "Any", "ForwardRef"}:
                unlisted.add((name, word))
    assert unlisted == set()


@pytest.mark.parametrize("name", reference.ACTORS)
def test_an_actor_has_only_the_listed_attributes(name):
    with ca.open_device(mock=True) as dev:
        actor = getattr(dev, name.removeprefix("dev."))
        listed = {entry.name for entry in reference.members(PUBLIC[name], LISTED)}
        assert {each for each in dir(actor) if not each.startswith("_")} == listed


def test_completion_offers_only_the_public_names():
    assert set(dir(ca)) == {*ca.__all__, "__version__"}
