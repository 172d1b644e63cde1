"""Dividing the kernels among workers, which agree by making a file for each that they take."""

import pkgutil
from collections.abc import Iterable, Iterator
from importlib import import_module
from pathlib import Path

from stepframe.engine.jit.cache import KERNEL_PACKAGES
from stepframe.engine.jit.functions import Kernel
from stepframe.engine.kernels.jit import KERNELS


def all_kernels(package_names: Iterable[str] = KERNEL_PACKAGES) -> list[Kernel]:
    packages = [import_module(f"stepframe.engine.{name}") for name in package_names]
    for package in packages:
        for module in pkgutil.iter_modules(package.__path__):
            import_module(f"{package.__name__}.{module.name}")
    homes = tuple(f"{package.__name__}." for package in packages)
    return sorted((each for each in KERNELS if each.name.startswith(homes)), key=lambda k: k.name)


def claim(kernels: list[Kernel], worker: int, workers: int, folder: Path) -> Iterator[Kernel]:
    """Neighbours share helpers, which a worker lowers once. So each begins with a stretch of its
    own, and then works backwards into the stretch before.
    """
    start, stop = (len(kernels) * n // workers for n in (worker, worker + 1))
    order = [*range(start, stop), *reversed(range(start)), *reversed(range(stop, len(kernels)))]
    for index in order:
        try:
            (folder / f"{index}.taken").touch(exist_ok=False)
        except FileExistsError:
            continue
        yield kernels[index]
