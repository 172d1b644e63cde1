"""Play the football demo between two real processes on 127.0.0.1, and compare how they end.

    python benchmarks/two_processes.py
    python benchmarks/two_processes.py --guest "wine python.exe"

--host and --guest each give the command of a Python that has Stepframe with its net extra. Neither
process needs OpenGL. The guest joins late, from the host's save, and both chase and kick the ball.
It exits with 1 unless they end on one tick with one checksum, and met no desync.
"""

import argparse
import os
import platform
import random
import shlex
import subprocess
import sys
import time
import warnings

PATIENCE = 600
"""Seconds for the guest to start, which under an emulator may have to compile kernels."""


def chase(world, chance):
    """Run at the ball, kick at random, and turn now and then."""
    import stepframe as sf

    if world.local_player is None or world.local_player not in world.players:
        return
    ball, move = world.get(world.find("ball"), sf.Transform).position, (0, 1)
    for _, pose, rig, owner in world.query(sf.Transform, sf.Orbit, sf.ForPlayer):
        if owner.player == world.local_player:
            way = ball - pose.position
            axes = rig.heading((1, 0)), rig.heading()
            move = [max(min(float(way.x * it.x + way.z * it.z), 1), -1) for it in axes]
    turn = chance.uniform(-1, 1), 0
    world.input.player(world.local_player).set(move=move, turn=turn, kick=chance.random() < 0.1)


def be_a_peer(invitation, seconds):
    import stepframe as sf
    from stepframe import online
    from stepframe.demos.football import Score, game

    warnings.simplefilter("error", sf.StepframeWarning)  # A desync is one.
    game.start().step(60)  # Whatever is slow the first time.
    world, chance = game.start(seed=len(invitation)), random.Random(invitation)
    session = online.join(world, invitation) if invitation else online.host(world, "127.0.0.1:0")
    print("invitation", session.invitation, flush=True)
    began = then = time.perf_counter()
    last_tick = None
    while session.status != "ended":
        time.sleep(max(then + 1 / 60 - time.perf_counter(), 0))
        before, then = then, time.perf_counter()
        if session.status == "playing":
            chase(world, chance)
        world.advance(then - before)
        if not invitation and last_tick is None and len(world.players) == 2:
            last_tick = world.time.tick + seconds * 60
        if not invitation and (
            world.time.tick >= last_tick if last_tick else then > began + PATIENCE
        ):
            session.leave()
    print(f"{platform.system()} {platform.machine()}, Python {platform.python_version()}:")
    print(
        f"  {session.message} Score {world.resource(Score).goals}, {session.rollbacks} rollbacks."
    )
    print("end", world.time.tick, world.checksum(), world.players)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--host", type=shlex.split, default=[sys.executable], metavar="PYTHON")
    parser.add_argument("--guest", type=shlex.split, default=[sys.executable], metavar="PYTHON")
    parser.add_argument("--seconds", type=int, default=20)
    parser.add_argument("--peer", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.peer is not None:
        return be_a_peer("" if options.peer == "host" else options.peer, options.seconds)
    script = [os.path.relpath(__file__), "--seconds", str(options.seconds), "--peer"]
    pipe = {"stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*options.host, *script, "host"], **pipe) as host:
        try:
            invitation = next(it.split()[1] for it in host.stdout if it.startswith("invitation"))
            said = subprocess.run([*options.guest, *script, invitation], check=False, **pipe).stdout
            print(said.partition("invitation")[2].partition("\n")[2] or said, end="")
            theirs = host.communicate(timeout=30)[0]
        finally:
            host.kill()
    print(theirs, end="")
    ends = [[it for it in each.splitlines() if it.startswith("end ")] for each in (said, theirs)]
    agree = bool(ends[0]) and ends[0] == ends[1] and ends[0][0].endswith("(0, 1)")
    print("They agree." if agree else "They do NOT agree.")
    return int(not agree)


if __name__ == "__main__":
    sys.exit(main())
