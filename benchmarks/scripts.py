"""What scripts and tweens cost: a step, a snapshot and a checksum, with many at once.

python benchmarks/scripts.py [COUNT]
"""

import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import stepframe as sf

SELF, LONG = sf.SELF, 1000


@dataclass
class Health:
    points: float = 100


@dataclass(frozen=True)
class Poked:
    entity: int


def nothing(world: sf.World) -> bool:
    return False


def rise(entity: Any, by: float, seconds: float, ease: str = "smooth") -> sf.Tween:
    return sf.Tween(entity, sf.Transform, "position", (0, by, 0), seconds, ease)


def poke(world: sf.World) -> None:
    world.emit(Poked(1))


SCENES: dict[str, Callable[[int], object]] = {
    "waiting": lambda _: sf.Wait(LONG),
    "waiting for an event, with one each step": lambda _: sf.Repeat(sf.WaitFor(Poked, entity=SELF)),
    "tweening a position": lambda _: rise(SELF, 9, LONG),
    "the same, each with steps of its own": lambda entity: rise(entity, entity, LONG),
    "the same, with an elastic ease": lambda _: rise(SELF, 9, LONG, "elastic_out"),
    "tweening a rotation": lambda _: sf.Tween(SELF, sf.Transform, "rotation", (0, 1, 0, 0), LONG),
    "all going on to another tween in each step": lambda _: sf.Repeat(
        rise(SELF, 1, 0), rise(SELF, 0, 0)
    ),
    "one in 100 making a call in each step": lambda entity: (
        sf.Wait(steps=1 + entity % 100),
        sf.Repeat(sf.Call(nothing), sf.Wait(steps=100)),
    ),
    "waiting until a function says so": lambda _: sf.WaitUntil(nothing),
    "tweening a dataclass": lambda _: sf.Tween(SELF, Health, "points", 0, LONG),
}


def least_ms(act: Callable[[], object], runs: int = 15) -> float:
    times = []
    for _ in range(runs):
        began = time.thread_time()
        act()
        times.append(time.thread_time() - began)
    return 1000 * min(times)


def measure(steps_of: Callable[[int], object], count: int) -> list[float]:
    world = sf.Game(fixed=[poke]).start()
    entities = world.spawn_many(count, sf.Transform()).tolist()
    if getattr(steps_of(1), "kind", None) is Health:
        for entity in entities:
            world.add(entity, Health())

    def add_scripts() -> None:
        for entity in entities:
            world.add(entity, sf.Script(steps_of(entity)))

    adding, starting = least_ms(add_scripts, 1), least_ms(world.step, 1)
    world.step(3)
    costs = least_ms(world.step), least_ms(world.snapshot), least_ms(world.checksum, 4)
    return [*costs, 1000 * adding / count, 1000 * starting / count]


def main() -> None:
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 10_000
    measure(SCENES["tweening a position"], 1)  # It loads the kernels.
    titles = "step ms", "snapshot ms", "checksum ms", "to make us", "to start us"
    print(f"{f'{count:,} scripts':44}" + "".join(f"{title:>13}" for title in titles))
    for name, steps_of in SCENES.items():
        print(f"{name:44}" + "".join(f"{cost:13.2f}" for cost in measure(steps_of, count)))


if __name__ == "__main__":
    main()
