"""What is exported is kept for good.

After adding to it, run docs/make_api.py. A line of surface.txt may gain optional parameters at its
end, and may never go.
"""

import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

import stepframe as sf
from stepframe import testing


@pytest.fixture(scope="module")
def api():
    return SimpleNamespace(
        **runpy.run_path(str(Path(__file__).parents[1] / "docs" / "make_api.py"))
    )


def test_no_exported_signature_has_changed(api):
    assert api.signatures().splitlines() == api.SURFACE.read_text("utf-8").splitlines()


@pytest.mark.parametrize("release", ["version1", "version2"])
def test_every_line_of_a_release_stands_with_at_most_more_optional_parameters(api, release):
    released = Path(__file__).with_name("app") / release / "surface.txt"
    lines = set(api.signatures().splitlines())
    present = {line.partition("(")[0]: line for line in sorted(lines) if line.endswith(")")}

    def has_only_grown(old):
        new = present.get(old.partition("(")[0], "")
        added = new.removeprefix(old[:-1])[:-1].strip(", ").split(", ")
        return old in lines or (
            new.startswith(old[:-1]) and all("=" in a or a == "*" for a in added)
        )

    assert [
        old for old in released.read_text("utf-8").splitlines() if not has_only_grown(old)
    ] == []
    assert not has_only_grown("sf.load_model(file)")


def test_the_reference_is_up_to_date(api):
    assert api.reference() == api.REFERENCE.read_text("utf-8")


def test_every_public_name_and_method_has_a_docstring(api):
    bare = [label for label, (target, _) in api.public().items() if not api.prose(target)]
    for label, (target, _) in api.public().items():
        for name, member in api.members(target) if target.is_class else ():
            if (member.is_function or "property" in member.labels) and not api.prose(member):
                bare.append(f"{label}.{name}")

    assert bare == []


@pytest.mark.parametrize("module", [sf, testing])
def test_nothing_is_importable_that_is_not_exported(module):
    names = {name for name, value in vars(module).items() if not isinstance(value, type(sf))}

    assert {name for name in names if not name.startswith(("_", "@"))} == set(module.__all__)


@pytest.mark.parametrize(
    "line",
    [
        "from stepframe import testing",
        "from stepframe.demos.arena import game, rules",
        "from stepframe.overlay import Overlay",
    ],
)
def test_an_import_that_a_released_manual_showed_still_resolves(line):
    exec(line, names := {})

    assert set(line.partition("import ")[2].split(", ")) <= names.keys()
