"""Matches over real QUIC on 127.0.0.1: from a game's own code, and between two processes."""

import random
import re
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager

import pytest

import stepframe as sf
from stepframe import online, testing
from stepframe.host.flags import parse_flags, reconcile
from support import tag as script
from support.tag import Visits, mash, tag

HEADLESS = "--window", "headless", "--size", "16x16"


def run_until(condition, *worlds):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        for world in worlds:
            world.advance(1 / 60)
        time.sleep(0.002)


@pytest.fixture
def closing():
    with ExitStack() as stack:
        yield lambda session: stack.callback(session._abort) and session


def test_a_game_hosts_from_its_menu_and_a_guest_joins_leaves_and_comes_back(closing, tmp_path):
    def menu(world):
        if world.input.pressed("jump"):
            closing(online.host(world, 0))
            world.set_state("match")

    game = tag(states=[sf.State("menu", fixed=[menu]), sf.State("match")])
    here, first, second = game.start(1), game.start(2), game.start(3)
    recorder = testing.record(second, tmp_path / "both.rec")
    here.step(3)
    here.input.press("space")
    here.advance(1 / 60)
    hosting = here.online

    def join(world):
        session = closing(online.join(world, hosting.invitation))
        assert session.status == "joining"
        run_until(lambda: session.status == "playing", here, first, second)
        return session

    sessions = join(first), join(second)
    assert (second.state, second.local_player) == ("match", 2)
    for session in sessions:
        session.leave()
    run_until(lambda: here.players == (0,), here, first, second)
    again = join(second)
    assert second.local_player == 2
    hosting.leave()
    run_until(lambda: again.status == hosting.status == "ended", here, second)

    assert (here.online, second.online) == (None, None)
    assert [each.message for each in (sessions[0], again)] == [
        "You left the match.",
        "The match is over.",
    ]
    recorder.close(whole=True)
    assert testing.replay(game, tmp_path / "both.rec").checksum() == here.checksum()


def test_a_refused_guest_has_a_message_and_its_own_world(closing):
    here, there = tag().start(), tag(title="Chess").start()
    there.step(5)
    before = there.checksum()
    guest = closing(online.join(there, closing(online.host(here, "127.0.0.1:0")).invitation))

    run_until(lambda: guest.status == "ended", here, there)

    assert "'Chess'" in guest.message
    assert (there.online, there.checksum()) == (None, before)


def test_mistakes_raise_at_once_and_leave_the_world_offline(closing):
    world = tag().start()
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as busy:
        busy.bind(("127.0.0.1", 0))
        with pytest.raises(sf.Error, match=str(busy.getsockname()[1])):
            online.host(world, busy.getsockname()[1])
    with pytest.raises(sf.Error, match="invitation"):
        online.join(world, "nonsense")
    with pytest.raises(sf.Error, match="The port"):
        online.host(world, 70000)
    with pytest.raises(sf.Error, match="players="):
        online.host(sf.Game().start(), 0)
    assert world.online is None

    closing(online.host(world, 0))
    with pytest.raises(sf.Error, match="in a match already"):
        online.host(world, 0)


def test_an_error_in_a_step_ends_the_session():
    world = tag(lambda world: 1 / (world.time.tick - 2)).start()
    session = online.host(world, 0)

    with pytest.raises(ZeroDivisionError):
        run_until(lambda: False, world)

    assert (session.status, world.online) == ("ended", None)


@pytest.mark.parametrize(
    "words",
    [
        "--host 0 --join x",
        "--spectate",
        "--host 0 --watch",
        "--join x --replay x",
        "--host 0 --spectate",
    ],
)
def test_flags_that_do_not_go_together_are_refused(words):
    with pytest.raises(sf.Error, match=r"--join|--host"):
        reconcile(parse_flags(words.split()))


def test_each_peer_records_the_match_that_the_host_had(tmp_path):
    spoilt = []
    game = tag(lambda world: world in spoilt and world.time.tick == 70 and world.rng.random())
    start, recorders = game.start, ExitStack()

    def start_recorded(seed):
        world = start(seed)
        recorders.enter_context(testing.record(world, tmp_path / f"{len(paths)}.rec"))
        paths.append(tmp_path / f"{len(paths)}.rec")
        return world

    game.start, paths, chance = start_recorded, [], random.Random(0)
    with recorders:
        match = testing.Match(game, 2, seed=5, latency=0.03, loss=0.1)
        spoilt.append(match.peers[1].world)
        match.advance(0.2)
        match.join()
        with pytest.raises(sf.Error, match=r"tick 70: world\.rng"):  # noqa: PT012
            for _ in range(60):
                mash(chance.choice(match.peers).input, chance)
                match.advance(1 / 30)
        match.leave(match.peers[0])
        match.settle()
    game.start, last = start, match.peers[0].world

    assert match.peers[0].rollbacks
    for path in paths:
        assert '["end", ' in path.read_text()
        assert testing.replay(game, path).checksum() == last.checksum()
    with pytest.raises(sf.Error, match="first differs"):
        testing.replay(tag(lambda world: world.rng.random()), paths[2])


@contextmanager
def running(*flags):
    command = [sys.executable, script.__file__, *HEADLESS, *map(str, flags)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, text=True, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def test_two_processes_finish_a_match_with_one_checksum(tmp_path, offscreen):
    offscreen()  # It skips the test where there is no OpenGL.
    with running("--host", "127.0.0.1:0") as host:
        invitation = next(line.split()[-1] for line in host.stdout if "--join" in line)
        with running("--join", invitation, "--record", tmp_path / "guest.rec") as guest:
            said = [each.communicate(timeout=120)[0] for each in (guest, host)]

    assert (host.returncode, guest.returncode) == (0, 0), said
    ends = [re.search(r"ended at tick (\d+)\. The final checksum is (\w+)\.", it) for it in said]
    assert ends[0].groups() == ends[1].groups()
    world = testing.replay(tag(script.end_a_second_after_a_guest_comes), tmp_path / "guest.rec")
    assert (str(world.time.tick), world.checksum()) == ends[0].groups()
    assert world.time.tick == world.resource(Visits).log[1][0] + 60
    assert script.runner_of(world, 1).jumps > 0


def test_an_offline_run_imports_nothing_of_this(offscreen):
    offscreen()
    code = (
        "import sys, stepframe as sf\n"
        f"sf.Game(players=2).run([*{HEADLESS}, '--frames', '2'])\n"
        "print([m for m in sys.modules if '.net' in m and 'stepframe' in m or 'quic' in m])"
    )

    said = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)

    assert said.stdout.strip() == "[]"
