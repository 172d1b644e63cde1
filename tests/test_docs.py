"""Every Python block of the manual runs, and every link in it leads somewhere.

A page's blocks run in order, as one module, in an empty folder. A block that begins with a file's
name, as in `# game.py`, is also added to that file, so that later blocks can import it.
"""

import inspect
import re
import shutil
import sys
from pathlib import Path
from types import ModuleType
from urllib.parse import unquote

import pytest
from PIL import Image

from stepframe.testing import plugin
from support.asset_samples import rich_gltf

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("**/*.md"))]
RELEASED = sorted((ROOT / "tests" / "app").glob("version*/manual/*.txt"))
"""The Python blocks of each release's manual, which must run unchanged for good."""
FENCE = re.compile(r"^```(\w*)[^\n]*\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def blocks(page):
    """Each with the number of lines above it."""
    text = page.read_text("utf-8")
    found = (match for match in FENCE.finditer(text) if match[1] == "python")
    return [(match[2], text.count("\n", 0, match.start(2))) for match in found]


def prose(page):
    return FENCE.sub("", page.read_text("utf-8"))


def anchors(page):
    """As GitHub makes them from headings."""
    found = []
    for heading in re.findall(r"^#+ (.*)", prose(page), re.MULTILINE):
        plain = re.sub(r"[^\w\- ]", "", heading.strip().lower()).replace(" ", "-")
        found.append(
            next(a for n in range(99) if (a := f"{plain}-{n}" if n else plain) not in found)
        )
    return found


def broken_links(page):
    text = re.sub(r"`[^`\n]*`", "", prose(page))
    for link in re.findall(r"\]\(([^)\s]+)", text) + re.findall(r'(?:src|href)="([^"]+)', text):
        name, _, anchor = unquote(link).partition("#")
        target = page.parent / name if name else page
        is_local = not re.match(r"\w+:", link)
        if is_local and not (target.exists() and (not anchor or anchor in anchors(target))):
            yield link


def call_test(function, namespace, request):
    """Its fixtures are the page's own, then the plugin's, then this suite's."""
    made = {}

    def fixture(name):
        if name not in made:
            homes = (home.get(name) for home in (namespace, vars(plugin)))
            make = next((each for each in homes if hasattr(each, "__wrapped__")), None)
            if name == "_stepframe_renderer":  # One context for all tests.
                made[name] = request.getfixturevalue("offscreen")()
            else:
                made[name] = call(inspect.unwrap(make)) if make else request.getfixturevalue(name)
        return made[name]

    def call(each):
        return each(*map(fixture, inspect.signature(each).parameters))

    call(function)


def run_page(page, folder, request):
    module = sys.modules["page"] = ModuleType("page")
    module.__file__, namespace, called = str(folder / "page.py"), vars(module), set()
    try:
        for code, above in blocks(page):
            if "Renderer" in code or "CameraSensor" in code:
                request.getfixturevalue("offscreen")  # With no OpenGL, this skips.
            if named := re.match(r"# (\w+\.py)\b", code):
                with open(folder / named[1], "a", encoding="utf-8") as file:
                    file.write(code)
            exec(compile("\n" * above + code, str(page), "exec"), namespace)
            for name, value in list(namespace.items()):
                if name.startswith("test_") and inspect.isfunction(value) and value not in called:
                    called.add(value)
                    call_test(value, namespace, request)
    finally:
        for name in ("page", *(file.stem for file in folder.glob("*.py"))):
            sys.modules.pop(name, None)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    return tmp_path


def label(page):
    return f"{page.parents[1].name} {page.stem}" if page in RELEASED else page.name


def pages_to_run():
    """A release's page is left out for as long as today's has the very same code."""
    by_code = {}
    for page in PAGES + RELEASED:
        by_code.setdefault(tuple(code for code, _ in blocks(page)), page)
    return [page for code, page in by_code.items() if code]


@pytest.mark.parametrize("page", pages_to_run(), ids=label)
def test_the_code_on_a_page_runs(page, folder, request):
    if page.stem in ("files", "loading"):  # A game's own files are their subject.
        (folder / "art").mkdir()
        rich_gltf().write(folder / "art" / "knight.glb")
        Image.new("RGB", (2, 2)).save(folder / "art" / "grass.png")
    if page.stem == "levels":
        (folder / "art").mkdir()
        shutil.copy(ROOT / "tests/engine/assets/samples/level.glb", folder / "art")

    run_page(page, folder, request)


def test_every_link_leads_somewhere():
    assert [(page.name, link) for page in PAGES for link in broken_links(page)] == []


def test_a_failing_test_and_a_broken_link_on_a_page_are_noticed(folder, request):
    page = folder / "page.md"
    page.write_text(
        "# A `title`\n[a](#a-title) [b](#other) [c](absent.md) [d](page.md)\n"
        "```python\ndef test_it(world):\n    assert world.time.tick == 1, 'noticed'\n```\n"
    )

    assert list(broken_links(page)) == ["#other", "absent.md"]
    with pytest.raises(AssertionError, match="noticed"):
        run_page(page, folder, request)
