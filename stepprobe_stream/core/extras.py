"""Optional dependencies."""

from importlib.util import find_spec

from stepprobe_stream.core.errors import UsageError


class MissingExtraError(UsageError, ImportError):
    """An optional dependency is not installed."""


def require(module: str, extra: str) -> None:
    """Raise, with the install command, unless `module` is there. It is not imported."""
    if find_spec(module) is None:
        raise MissingExtraError(
            f'this needs {module}: run pip install ".[{extra}]" in the stepprobe-stream checkout'
        )
