"""Every speed target: which runs it compares, by what figure, and the most that is allowed."""

from collections.abc import Callable
from typing import NamedTuple


class Run(NamedTuple):
    """A workload of a script in this folder, at a size."""

    script: str
    workload: str
    n: int
    real_driver: bool = False
    frames: int = 200
    draws: bool = True
    once: bool = False  # For what takes many seconds: its first round stands for them all.


def milliseconds(results, run):
    return results[run]["median"]


def megabytes(results, run):
    """Over those of the same program with ten cubes."""
    return (results[run]["resident"] - results[TINY]["resident"]) / 1e6


def bytes_held(results, run):
    return 1e6 * megabytes(results, run) / run.n


def bytes_uploaded(results, run):
    return results[run]["uploaded_bytes"] / results[run]["instances"]


def kilobytes(results, run):
    return results[run]["bytes"] / 1000


def draw_calls(results, run):
    return results[run]["draw_calls"]


UNITS = {milliseconds: "ms", megabytes: "MB", bytes_held: "B", bytes_uploaded: "B"}
UNITS |= {kilobytes: "KB", draw_calls: "calls"}


class Row(NamedTuple):
    """`limit` is on the ratio of `ours` to `other`, or with no other, on the figure itself."""

    title: str
    ours: Run
    limit: float | None = None
    against: str = ""
    other: Run | None = None
    figure: Callable = milliseconds

    @property
    def runs(self):
        base = TINY if self.figure in (megabytes, bytes_held) else None
        return [run for run in (self.ours, self.other, base) if run]


PEERS = {
    ("panda", "nodes"): "Panda3D nodes",
    ("panda", "by_hand"): "Panda3D by hand, quaternions",
    ("panda", "closed_form"): "Panda3D by hand, angles in closed form",
    ("panda", "cells"): "Panda3D flattened into cells",
    ("ray", "by_hand"): "raylib by hand, quaternions",
    ("ray", "closed_form"): "raylib by hand, angles in closed form",
    ("ray", "skinned"): "raylib, skinned on the GPU",
}


def ours(workload, n, **options):
    return Run("ours", workload, n, **options)


def unseen(workload, n, script="ours", **options):
    return Run(script, workload, n, draws=False, **options)


def against_peers(workload, n, limit, *peers):
    """The target is set against the first peer. The others are there to be seen."""
    rows = []
    for script, way in peers:
        other = Run(script, f"{workload}_{way}", n, once=way == "nodes" and n >= 100_000)
        title = f"{workload} {n:,}"
        rows.append(
            Row(title, ours(workload, n), None if rows else limit, PEERS[script, way], other)
        )
    return rows


def uploads(workload, n):
    return Row(
        f"{workload} {n:,}, uploaded for each cube", ours(workload, n), 80, figure=bytes_uploaded
    )


def memory_each(run):
    return Row(f"swarm {run.n:,}, memory for each entity", run, 1500, figure=bytes_held)


def tenfold(n):
    large = ours("swarm", n, draws=False)
    small = ours("swarm", n // 10, draws=False)
    return [
        Row(f"swarm {n:,}", large, 12, f"swarm {n // 10:,}", small),
        Row(f"swarm {n:,}, memory", large, 12, f"swarm {n // 10:,}", small, megabytes),
        memory_each(large),
    ]


def python_loop(title, workload, against):
    runs = unseen(workload, 1000), unseen(workload, 1000, "panda")
    return Row(f"1,000 x `{title}`", runs[0], 3, f"Panda3D `{against}`", runs[1])


def against_bullet(title, workload, n, limit):
    return Row(
        title,
        unseen(workload, n, "steps"),
        limit,
        "Panda3D's Bullet",
        unseen(workload, n, "panda_bullet"),
    )


def beside(title, script, workload, n, limit, peer, against):
    """For a peer that is in the same script."""
    return Row(
        title, unseen(workload, n, script), limit, against, unseen(f"{workload}_{peer}", n, script)
    )


def among_many(title, workload):
    large, small = (unseen(workload, n, "steps") for n in (50_000, 1000))
    return Row(f"{title} among 50,000 still colliders", large, 1.5, "among 1,000", small)


def reaching(title, repeat, limit):
    run = unseen("reaching_alone", repeat, "agents", frames=10)
    peers = {"panda_bullet": "Panda3D's Bullet", "mujoco_agent": "MuJoCo"}
    against = (Row("", run, None, name, run._replace(script=each)) for each, name in peers.items())
    return [Row(title, run, limit), *against]


TINY, SWARM = ours("swarm", 10, draws=False), ours("swarm", 10_000)
NODES, BY_HAND, CLOSED = (("panda", way) for way in ("nodes", "by_hand", "closed_form"))
RAYLIB, RAYLIB_CLOSED, SKINNED = (("ray", way) for way in ("by_hand", "closed_form", "skinned"))

# The runs of a group take turns.
GROUPS = {
    "rays": [
        against_bullet("4,096 rays among 1,000 boxes", "rays", 4096, 0.25),
        against_bullet("200 of them, one call each", "ray_by_ray", 200, 4),
    ],
    "characters": [
        against_bullet("200 characters walking on 32,768 triangles", "characters", 200, 0.1),
        Row("1,000 characters standing still", unseen("standing", 1000, "steps"), 1),
    ],
    "agent": [
        against_bullet("an agent's step: walk, then 16 rays", "agent", 16, 1),
        Row("", unseen("agent", 16, "steps"), None, "MuJoCo", unseen("agent", 16, "mujoco_agent")),
    ],
    "env": [
        *reaching("1,000 steps through Env", 1, 166),
        *reaching("the same, with 4 world steps each", 4, None),
        Row("a reset", unseen("resets", 1, "agents")),
    ],
    "vector-env": [
        Row("a step of 1,000 agents", unseen("reaching_together", 1000, "agents"), 10),
        Row("with 4 world steps", unseen("reaching_together_by_4", 1000, "agents", frames=50)),
    ],
    "sensors": [
        Row(
            "64 views of 64 x 64, real driver",
            unseen("views", 64, "agents", real_driver=True, frames=20),
            None,
            "a Renderer, view by view",
            unseen("views_one_by_one", 64, "agents", real_driver=True, frames=20),
        )
    ],
    "still": [
        among_many("a step", "step_among"),
        among_many("200 casts", "casts_among"),
        among_many("a spawn, a despawn and a step", "spawn_among"),
    ],
    "objects": [
        beside("snapshot of 5,000 dataclasses", "steps", "snapshot", 5000, 1.5, "pickle", "pickle"),
        beside("checksum of the same", "steps", "checksum", 5000, 3, "pickle", "pickle and MD5"),
    ],
    "chunks": [
        Row("snapshot with 100 mesh colliders", unseen("chunks", 100, "steps"), 1),
        Row("its size", unseen("chunks", 100, "steps"), 100, figure=kilobytes),
    ],
    "resimulate": [
        Row("a brawl, rolled back 8 steps", unseen("brawl", 8, "steps"), 6),
        Row("the arena, rolled back 8 steps", unseen("resimulate", 3, "arena"), 8),
    ],
    "bulk": [
        beside("300 spawned, 300 despawned, a step", "bulk", "waves", 300, 1.5, "esper", "esper")
    ],
    "neighbours": [
        beside("the nearest enemy of 5,000 units", "bulk", "nearest", 5000, None, "scipy", "scipy"),
        beside("their pairs within a metre", "bulk", "pairs", 5000, None, "scipy", "scipy"),
    ],
    "battle": [Row("a step of the battle demo", unseen("fight", 5000, "battle"), 6)],
    "knight": [Row("spawning the Knight", unseen("knights", 1, "bulk"), 0.3)],
    "bursts": [
        Row("a frame with 30 bursts from one emitter", Run("bulk", "bursts_at", 30), 2),
        Row("the same from an emitter each", Run("bulk", "bursts", 30), 2),
        Row("its draw calls", Run("bulk", "bursts", 30), 5, figure=draw_calls),
    ],
    "swarm": [
        *against_peers("swarm", 10_000, 1.2, CLOSED, BY_HAND, RAYLIB, NODES),
        uploads("swarm", 10_000),
    ],
    "swarm-large": against_peers("swarm", 100_000, 0.6, CLOSED, BY_HAND, RAYLIB, NODES),
    "hierarchy": against_peers(
        "hierarchy", 10_000, 0.6, RAYLIB, BY_HAND, RAYLIB_CLOSED, CLOSED, NODES
    ),
    "crowd": against_peers("crowd", 200, 0.6, SKINNED, NODES),
    "crowd-large": against_peers("crowd", 2000, 0.7, SKINNED),
    "static": [
        *against_peers("static", 100_000, 1.0, ("panda", "cells"), NODES),
        uploads("static", 100_000),
    ],
    "churn": against_peers("churn", 10_000, 0.08, NODES),
    "replaced": [
        Row(
            "swarm 10,000, in mixed order and half replaced",
            ours("replaced", 10_000),
            1.3,
            "the plain swarm",
            SWARM,
        )
    ],
    "scale": [memory_each(SWARM._replace(draws=False)), *tenfold(100_000), *tenfold(1_000_000)],
    "real-driver": [
        Row(
            "unlit swarm 10,000, real driver",
            ours("unlit", 10_000, real_driver=True),
            1.3,
            "one bare instanced draw",
            Run("bare", "unlit", 10_000, real_driver=True),
        )
    ],
    "small": [
        Row("start and one step, 10 entities", unseen("start", 10), 3),
        Row("a further step", unseen("step", 10), 0.05),
    ],
    "launch": [
        Row(
            "launch to first frame",
            ours("launch", 1, real_driver=True, frames=5),
            1.5,
            "Panda3D",
            unseen("launch_panda", 1, "panda", real_driver=True, frames=5),
        )
    ],
    "launch-cold": [
        Row(
            "first launch, until it shows progress",
            unseen("launch_cold_progress", 1, real_driver=True, frames=1),
            2000,
        ),
        Row(
            "first launch, to first frame",
            unseen("launch_cold", 1, real_driver=True, frames=1, once=True),
            25_000,
        ),
    ],
    "mixed": [Row("mixed 20,000", ours("mixed", 20_000), 3.1)],
    "loop": [
        python_loop("position.x += d", "loop_x", "set_x(get_x() + d)"),
        python_loop("position += v", "loop_vector", "set_pos(get_pos() + v)"),
    ],
    "load": [
        Row(
            "load the Knight",
            unseen("load", 1, frames=5),
            1.0,
            "panda3d-gltf",
            unseen("load", 1, "panda", frames=5),
        )
    ],
    "fade": [
        Row("crowd 200 in a cross-fade", ours("fade", 200), 2, "one clip", ours("crowd", 200))
    ],
    "views": [Row("swarm 10,000 in four views", ours("views", 10_000), 2.5, "one view", SWARM)],
    "physics": [
        Row(
            "a step with 1,000 boxes",
            unseen("boxes", 1000),
            1.4,
            "bare rapier3d",
            unseen("bare_boxes", 1000, "physics"),
        )
    ],
    "particles": [
        Row(
            "particles 100,000",
            ours("particles", 100_000),
            1.0,
            "swarm 50,000",
            ours("swarm", 50_000),
        )
    ],
    "snapshot": [
        Row("snapshot and restore 10,000, a step between", unseen("rollback", 10_000), 3),
        Row(
            "snapshot and restore 10,000, 100 replaced between", unseen("rollback_churn", 10_000), 3
        ),
    ],
    "arena": [
        Row("arena, wave 3", Run("arena", "frame", 3), 4),
        Row("arena, snapshot and restore", unseen("rollback", 3, "arena"), 5),
    ],
}
NEED_MODELS = "crowd", "crowd-large", "mixed", "load", "fade", "knight"
