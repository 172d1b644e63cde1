"""What each effect costs on this machine's driver, and that it costs nothing while it is off.

    python benchmarks/effects.py [--size 1920x1080] [--frames 60] [--fox Fox.glb] [NAME ...]

Each effect is timed in three worlds, in turn: one that never had it, one that has it, and one that
had it until it was switched off. A time is the median of `draw` and `glFinish` together, and the
share of it that `draw` took. It fails if the first and the third differ in what they draw or hold.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import effect_scenes as scenes
import numpy as np

import stepframe as sf

ROUNDS = 3
SETTLING = 2
"""Frames that are not timed. In them shaders compile, and what is no longer needed is released."""
ANIMALS = 2000


class Effect(NamedTuple):
    scene: Callable[[], sf.World]
    switch: Callable[[sf.World, bool], None]


def of_camera(field, on, off):
    def switch(world, is_on):
        setattr(world.get(world.find("eye"), sf.Camera), field, on if is_on else off)

    return switch


def of_entities(component, find):
    def switch(world, is_on):
        for entity in find(world):
            if is_on:
                world.add(entity, component)
            else:
                world.remove(entity, type(component))

    return switch


def hero(world):
    return [world.find("hero")]


def animals(world):
    return [entity for entity, _ in world.query(sf.Animator)]


def hold_still(world, is_on):
    """While the lamp sways and the figure runs, every map is drawn in every frame."""
    world.get(world.find("hero"), sf.Animator).speed = 0 if is_on else 1
    world.resource(scenes.Sway).metres = 0 if is_on else 0.01


def effects(fox):
    hall = scenes.hall
    field = partial(scenes.field, scenes.foxes(fox) if fox else scenes.runner, ANIMALS)
    return {
        "agx": Effect(hall, of_camera("tonemap", "agx", "neutral")),
        "occlusion": Effect(hall, of_camera("ambient_occlusion", 1, 0)),
        "temporal": Effect(hall, of_camera("temporal_antialiasing", True, False)),
        "outline": Effect(hall, of_entities(sf.Outlined(width=3), hero)),
        "no-shadows": Effect(hall, of_camera("shadows", False, True)),
        "kept-shadows": Effect(hall, hold_still),
        "levels": Effect(field, of_entities(sf.LevelsOfDetail(), animals)),
        "distance": Effect(field, of_entities(sf.DrawDistance(60), animals)),
    }


def timed(renderer, world, frames, clock):
    """For each frame, the milliseconds of `draw`, and of `draw` and the wait for the driver."""
    times = []
    for _ in range(SETTLING + frames):
        world.step()
        began = clock()
        renderer.draw(world, alpha=1)
        drawn = clock()
        renderer.ctx.finish()
        times.append((1000 * (drawn - began), 1000 * (clock() - began)))
    return times[SETTLING:]


def work_of(renderer):
    """All that a frame drew, sent and holds, but for programs and meshes kept for another time."""
    stats, target = renderer.stats, renderer._backend.target
    drew = stats.draw_calls, stats.triangles, stats.shadow_draw_calls, stats.shadow_triangles
    return drew, stats.uploaded_bytes, target.format, len(target._scratch)


def measure(renderer, effect, frames, clock=time.perf_counter):
    """By "never", "on" and "off": the two median times, and the last frame's statistics."""
    worlds = {name: effect.scene() for name in ("never", "on", "off")}
    effect.switch(worlds["on"], True)
    times, stats = {name: [] for name in worlds}, {}
    for _ in range(ROUNDS):
        works, pictures = {}, {}
        for name, world in worlds.items():
            if name == "off":
                effect.switch(world, True)
                renderer.draw(world)
                effect.switch(world, False)
            times[name] += timed(renderer, world, max(frames // ROUNDS, 1), clock)
            works[name], pictures[name] = work_of(renderer), renderer.read()
            stats[name] = renderer.stats
        assert works["off"] == works["never"], works
        assert np.array_equal(pictures["off"], pictures["never"]), "It shows while it is off."
    medians = {name: list(map(statistics.median, zip(*times[name], strict=True))) for name in times}
    return medians, stats


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", help=", ".join(effects(None)))
    parser.add_argument("--size", default="1280x720")
    parser.add_argument("--frames", type=int, default=30)
    parser.add_argument("--samples", type=int, default=0)
    parser.add_argument("--fox", help="the glTF sample, in place of our own figure")
    parser.add_argument(
        "--cpu-time", action="store_true", help="of all threads: steadier with a software driver"
    )
    flags = parser.parse_args()
    clock = time.process_time if flags.cpu_time else time.perf_counter
    every = effects(flags.fox)
    if unknown := set(flags.names) - set(every):
        parser.error(f"there is no effect named {min(unknown)}")
    size = tuple(map(int, flags.size.split("x")))
    with sf.Renderer.offscreen(size, samples=flags.samples) as renderer:
        print(
            f"{renderer.ctx.info['GL_RENDERER']}, {flags.size}. In ms: the frame (`draw` alone).\n"
        )
        print("| Effect | Never on | On | Off again | Triangles | In shadows |")
        print("|---" * 6 + "|")
        for name in flags.names or every:
            medians, stats = measure(renderer, every[name], flags.frames, clock)
            cells = [f"{whole:.2f} ({own:.2f})" for own, whole in medians.values()]
            for count in ("triangles", "shadow_triangles"):
                cells.append(" to ".join(f"{getattr(stats[w], count):,}" for w in ("never", "on")))
            print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
