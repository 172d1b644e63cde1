"""The real workers, kept to a kernel or two. The tests' own start has had them compile the rest."""

import subprocess
import sys

import numpy as np
import pytest

from stepframe.engine.compiler import shares
from stepframe.engine.jit import building, cache, loading, target
from stepframe.engine.jit.target import Target
from stepframe.engine.kernels.rotations import turn_rotations


@pytest.fixture
def workers(monkeypatch):
    """The processes that have been started."""
    started, real = [], subprocess.Popen

    def start(*words, **options):
        started.append(real(*words, **options))
        return started[-1]

    monkeypatch.setattr(subprocess, "Popen", start)
    return started


@pytest.mark.parametrize("cpu", ["x86-64", target.OTHER])
def test_code_for_other_processors_gives_the_same_bits(cpu, rng, monkeypatch):
    """The second is linked by LLVM, as all code is on ARM."""
    if not target.usable()[0].is_x86 or (sys.platform == "win32" and cpu == target.OTHER):
        pytest.skip("is for x86-64, whose kernels LLVM does not usually link")
    kernels, real = shares.all_kernels(cache.PACKS[cache.CORE]), building._Worker
    (wanted,) = (each for each in kernels if each.entry is turn_rotations)

    def leave_one(chosen, folder, *more):
        for index in set(range(len(kernels))) - {kernels.index(wanted)}:
            (folder / f"{index}.taken").touch()
        return real(chosen, folder, *more)

    monkeypatch.setattr(building, "_Worker", leave_one)
    monkeypatch.setattr(building, "MOST_WORKERS", 1)
    shown = []

    pieces = building.build(Target(cpu), shown.append)

    address = loading.addresses_of(pieces, is_x86=Target(cpu).is_x86)[wanted.name]
    theirs = loading.function_at(address, wanted.name, wanted.signature(), print)
    axes, angles, start = (rng.normal(size=(37, n)).astype(np.float32) for n in (3, 1, 4))
    one, other = start.copy(), start.copy()
    assert theirs(axes, angles, one) == turn_rotations(axes, angles, other)
    assert one.tobytes() == other.tobytes() != start.tobytes()
    assert shown == sorted(shown)


def test_workers_take_each_kernel_once_however_fast_each_is(tmp_path, rng):
    claims = [shares.claim(list(range(50)), n, 3, tmp_path) for n in range(3)]
    taken = [next(claims[n], None) for n in rng.choice(3, 200, p=[0.7, 0.2, 0.1])]
    assert sorted(each for each in taken if each is not None) == list(range(50))


def test_stopping_a_build_ends_its_workers(workers):
    def interrupt(done):
        if workers:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        building.build(target.usable()[0], interrupt)

    assert workers
    assert all(worker.returncode is not None for worker in workers)


def test_a_worker_ends_when_nobody_is_left_to_read_its_progress(tmp_path):
    last = len(shares.all_kernels(cache.PACKS[cache.CORE]))
    command = [
        sys.executable,
        "-m",
        "stepframe.engine.compiler",
        str(last - 1),
        str(last),
        tmp_path,
        cache.CORE,
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as worker:
        worker.stdout.close()

    assert worker.returncode != 0
    assert len(list(tmp_path.glob("*.taken"))) == 1


def test_a_python_that_cannot_be_started_is_a_build_error(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "no-python"))
    with pytest.raises(building.BuildError):
        building.build(target.usable()[0], lambda done: None)
