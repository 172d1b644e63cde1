"""The cache is checked before it is trusted. A stand-in compiler hands out the real pack."""

import os
import subprocess
import sys
import time

import pytest

import stepframe as sf
from stepframe.engine.jit import building, cache, loading, packs, supply, target
from stepframe.engine.jit.target import Target
from support.display import running

BEST = target.usable()[0]


@pytest.fixture(scope="module")
def pieces():
    return supply.pack_for(BEST)[1]


@pytest.fixture
def builds(pieces, monkeypatch, tmp_path):
    """The targets that have been built, in a process that has an empty cache and no kernels."""
    built = []

    def build(wanted, show, pack):
        built.append(wanted)
        show(0.5)
        return pieces

    monkeypatch.setattr(building, "build", build)
    monkeypatch.setattr(supply.Terminal, "stream", None)
    monkeypatch.setattr(supply, "_supplies", {})
    monkeypatch.setenv(cache.FOLDER_VARIABLE, str(tmp_path / "cache"))
    return built


def start(show=None):
    supply._supplies.clear()
    return supply.prepare(show)


def test_only_the_first_start_compiles_and_says_so(builds, capsys):
    shown = []
    first = start(shown.append)
    said = capsys.readouterr().err
    second = start(shown.append)

    assert (builds, shown) == ([BEST], [0.5])
    assert said == "stepframe: Compiling kernels, for this first start only: 50%\n"
    assert capsys.readouterr().err == ""
    assert second.path == first.path
    assert second.addresses.keys() == first.addresses.keys() != set()


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:-1],
        lambda data: data + b"\0",
        lambda data: bytes(len(data)),
        lambda data: data[:-5000] + bytes([data[-5000] ^ 1]) + data[-4999:],
        lambda data: data.replace(b"cast", b"cats", 1),
        lambda data: packs.encode("another-machine", packs.decode(cache.label_of(BEST), data)),
    ],
)
def test_a_damaged_pack_is_never_run_and_is_replaced(builds, damage):
    path = start().path
    whole = path.read_bytes()
    path.write_bytes(damage(whole))

    start()

    assert len(builds) == 2
    assert path.read_bytes() == whole


def test_other_sources_and_other_processors_have_packs_of_their_own(builds, monkeypatch):
    other = Target("x86-64" if BEST.cpu != "x86-64" else "x86-64-v2")
    if not BEST.is_x86:
        pytest.skip("needs x86-64, which has levels")
    paths = {supply.pack_for(each)[0] for each in (BEST, other, BEST)}
    monkeypatch.setattr(cache, "digest_of_sources", lambda: "upgraded")
    paths.add(supply.pack_for(BEST)[0])

    assert builds == [BEST, other, BEST]
    assert sum(path.exists() for path in paths) == 3


@pytest.mark.parametrize("edited", ["arrays.py", "kernels/a.py", "collision/a.py", "compiler/a.py"])
def test_an_edit_to_any_source_of_a_kernel_changes_the_digest(monkeypatch, tmp_path, edited):
    monkeypatch.setattr(cache, "ENGINE", tmp_path)
    (tmp_path / "arrays.py").touch()
    (tmp_path / edited).parent.mkdir(exist_ok=True)
    digests = set()
    for text in ("WIDTH = 1", "WIDTH = 2"):
        (tmp_path / edited).write_text(text)
        digests.add(cache.digest_of_sources.__wrapped__())
    assert len(digests) == 2


def test_a_processor_without_avx2_gets_an_older_level(monkeypatch):
    everything = dict.fromkeys(sum(target.X86_LEVELS.values(), ()), True)
    monkeypatch.delenv(target.CPU_VARIABLE, raising=False)
    monkeypatch.setattr(target, "__cpu_features__", everything | {"AVX2": False})
    assert [each.cpu for each in target.usable.__wrapped__()] == ["x86-64-v2", "x86-64"]

    monkeypatch.setenv(target.CPU_VARIABLE, "x86-64-v3")
    with pytest.raises(sf.Error, match=r"STEPFRAME_CPU is 'x86-64-v3'.*x86-64, x86-64-v2"):
        target.usable.__wrapped__()


def test_a_folder_that_cannot_be_written_gives_way_to_the_next(builds, monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setattr(cache, "folders", lambda: [tmp_path / "file" / "in", tmp_path / "next"])

    assert start().path.parent == start().path.parent == tmp_path / "next"
    assert len(builds) == 1


def test_with_no_cache_at_all_the_game_runs_and_says_why_it_waited(builds, monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv(cache.FOLDER_VARIABLE, str(tmp_path / "file" / "in"))

    with pytest.warns(sf.StepframeWarning, match="Set STEPFRAME_CACHE"):
        assert start().addresses


def test_packs_unused_for_a_month_go_and_nothing_else(builds, tmp_path):
    folder = tmp_path / "cache"
    folder.mkdir()
    for name, days in {"old.kernels": 31, "recent.kernels": 29, "old.txt": 400}.items():
        (folder / name).touch()
        os.utime(folder / name, (time.time() - days * 86400,) * 2)

    kept = start().path

    left = {path.name for path in folder.iterdir() if path.suffix != ".lock"}
    assert left == {kept.name, "recent.kernels", "old.txt"}


HOLDER = """
import sys
from filelock import FileLock
with FileLock(sys.argv[1]):
    print(flush=True)
    sys.stdin.read()
"""


@pytest.mark.parametrize("other_finishes", [True, False])
def test_a_second_process_waits_for_the_first_unless_that_dies(builds, pieces, other_finishes):
    lock = cache.folders()[0] / f"{cache.label_of(BEST)}.lock"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with running([sys.executable, "-c", HOLDER, lock], **pipes) as other:
        other.stdout.readline()

        def meanwhile(done):
            if other.poll() is None:
                assert builds == []
                cache.store(BEST, pieces) if other_finishes else None
                other.kill()
                other.wait()

        assert start(meanwhile).addresses
        assert other.poll() is not None
    assert len(builds) == (not other_finishes)


@pytest.mark.parametrize(
    ("module", "name"), [(building, "build"), (loading, "check_layouts"), (loading, "addresses_of")]
)
def test_where_the_fast_way_fails_numba_takes_over(builds, monkeypatch, module, name):
    def fail(*_, **__):
        raise building.BuildError("Traceback:\nit is all new")

    monkeypatch.setattr(module, name, fail)

    with pytest.warns(sf.StepframeWarning, match=r"\(it is all new\). numba will compile"):
        assert start().addresses == {}


def test_so_it_does_in_an_install_that_lacks_the_caches_libraries(builds, monkeypatch):
    monkeypatch.setitem(sys.modules, "filelock", None)

    with pytest.warns(sf.StepframeWarning, match=r"filelock.*numba will compile"):
        assert start().addresses == {}


def test_the_check_of_layouts_notices_another(monkeypatch):
    monkeypatch.setattr(loading, "DTYPE_AT", loading.DTYPE_AT - 8)
    with pytest.raises(loading.CannotLoadError):
        loading.check_layouts()


def test_a_packaged_game_takes_the_best_whole_pack_and_never_compiles(
    builds, monkeypatch, tmp_path
):
    from stepframe.freezing.kernels import write_packs

    paths = write_packs(tmp_path / "shipped")
    builds.clear()
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    monkeypatch.setattr(cache, "SHIPPED", tmp_path / "shipped")

    for path in reversed(paths):
        if path.stem in {each.name for each in target.usable()}:
            assert start().path == path
            path.write_bytes(path.read_bytes()[:-1])
    with pytest.raises(sf.Error, match="Install the game again"):
        start()
    assert builds == []
