"""Functions that are compiled: the kernels that Python calls, and what only kernels call."""

from collections.abc import Callable
from functools import partial, update_wrapper
from typing import Any, NoReturn

from stepframe.engine.jit import signatures, supply


class Kernel:
    """One function that Python calls through `entry`."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.name = f"{function.__module__}.{function.__name__}"
        # A partial can be pointed at another function later, and runs no Python when called.
        self.entry: Any = partial(self._first_call)
        update_wrapper(self.entry, function)
        vars(self.entry)["py_func"] = function

    def signature(self) -> signatures.Signature:
        return signatures.of(self.function)

    def _first_call(self, *arguments: Any) -> Any:
        compiled = supply.compiled(self.name, self.function, self._refuse)
        self.entry.__setstate__((compiled, (), {}, vars(self.entry)))
        return compiled(*arguments)

    def _refuse(self, *arguments: Any) -> NoReturn:
        """The machine code calls this when it will not take its arguments, or has failed."""
        self.signature().check(self.name, arguments)
        raise RuntimeError(f"The kernel {self.name} failed. That is a fault of the engine's.")


class Callee:
    """A Python function that only kernels call. The compiler inlines it, or does not."""

    def __init__(self, function: Callable[..., Any], *, inline: bool) -> None:
        self.py_func = function
        self.inline = inline


class Instruction:
    """A function that only kernels call, whose body the compiler writes in LLVM."""

    def __init__(self, name: str) -> None:
        self.name = name
