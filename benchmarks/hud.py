"""What a change costs in a HUD of 2,000 labels. `python benchmarks/hud.py` prints medians.

A frame is the game's own assignments, and then the planning of what is drawn: layout and quads.
"""

import statistics
from time import perf_counter

import stepframe as sf

SIZE = 1920, 1080
LABELS, MOVING, FRAMES = 2000, 200, 200


def scattered(world):
    places = (sf.Hud(offset=(i % 25 * 76, i // 25 * 13)) for i in range(LABELS))
    return [world.spawn(place, sf.Text(f"Label {i}", 12)) for i, place in enumerate(places)]


def stacked(world, *more):
    column = world.spawn(sf.Hud("top", stack="column", gap=0), *more)
    texts = (sf.Text(f"Label {i}", 12) for i in range(LABELS))
    return [world.spawn(sf.Hud("top"), text, parent=column) for text in texts]


def one_text(world, build=scattered):
    """Always a string that is new, and often of another length."""
    text = world.get(build(world)[7], sf.Text)
    return lambda frame: setattr(text, "text", f"Score {frame}" + "0" * (frame % 3))


def one_text_in_a_column(world):
    return one_text(world, stacked)


def moving_labels(world):
    huds = [world.get(each, sf.Hud) for each in scattered(world)[:: LABELS // MOVING]]

    def move(frame):
        for i, hud in enumerate(huds):
            hud.offset = i * 9.0 + frame * 0.7, i * 4.0 + frame

    return move


def pinned_labels(world):
    scattered(world)
    eye = sf.Transform((0, 0, 30))
    world.spawn(eye, sf.Camera())
    for i in range(MOVING):
        world.spawn(sf.Transform((i % 20 - 10, i // 20 - 5, 0)), sf.Pin(), sf.Text(f"Foe {i}", 12))
    return lambda frame: setattr(eye, "position", (frame / 50, 0, 30))


def scrolling(world):
    scroll = sf.Scroll()
    world.get(world.parent(stacked(world, scroll)[0]), sf.Hud).size = 300, 1000
    return lambda frame: setattr(scroll, "offset", (0, 7 * frame))


def a_spawn_and_a_despawn(world):
    labels = scattered(world)

    def replace(frame):
        world.despawn(labels.pop())
        labels.append(world.spawn(sf.Text(str(frame))))

    return replace


def nothing(world):
    scattered(world)
    return lambda frame: None


def measure(workload, plan):
    world = sf.Game().start()
    world.input.window_size = SIZE
    change, times = workload(world), []
    for frame in range(FRAMES):
        world.step()
        began = perf_counter()
        change(frame)
        plan(world)
        times.append(perf_counter() - began)
    return times[0], statistics.median(times)


def main():
    workloads = nothing, one_text, one_text_in_a_column, moving_labels, pinned_labels, scrolling
    planner = sf.FramePlanner()
    for workload in (*workloads, a_spawn_and_a_despawn):
        first, median = measure(workload, lambda world: planner.plan(world, SIZE))
        name = workload.__name__.replace("_", " ")
        print(f"{name:24}{median * 1e3:8.3f} ms, after a first frame of {first * 1e3:.0f}")


if __name__ == "__main__":
    main()
