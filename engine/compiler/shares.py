"""Dividing the kernels among workers."""

import pkgutil
from importlib import import_module

from stepframe.engine.jit.cache import KERNEL_PACKAGES
from stepframe.engine.jit.functions import Kernel
from stepframe.engine.kernels.jit import KERNELS


def all_kernels() -> list[Kernel]:
    packages = [import_module(f"stepframe.engine.{name}") for name in KERNEL_PACKAGES]
    for package in packages:
        for module in pkgutil.iter_modules(package.__path__):
            import_module(f"{package.__name__}.{module.name}")
    homes = tuple(f"{package.__name__}." for package in packages)
    return sorted((each for each in KERNELS if each.name.startswith(homes)), key=lambda k: k.name)


def kernels_of(share: int, count: int) -> list[Kernel]:
    return [k for k in all_kernels() if (".collision." in k.name) % count == share]
