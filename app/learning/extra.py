"""Importing this says how to install the `learning` extra, if that is missing."""

from importlib.util import find_spec

from stepframe.engine.errors import PlatformError


class MissingPackageError(PlatformError, ModuleNotFoundError):
    """Either kind can be caught, so `pytest.importorskip` works."""


def require(package: str, install: str) -> None:
    if find_spec(package) is None:
        raise MissingPackageError(
            f"stepframe.learning needs the package {package}. Install it: "
            f'python -m pip install "{install}"'
        )


require("gymnasium", "stepframe[learning]")
require("pettingzoo", "stepframe[learning]")
