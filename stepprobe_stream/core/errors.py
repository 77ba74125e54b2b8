"""Everything the package raises on purpose, and how a user's value is shown in a message."""

import reprlib

LABEL_OPTIONS = "--positive, --negative, --tie or --skip"


class StepprobeError(ValueError):
    """The base of every error that this package raises on purpose."""


class BadValueError(StepprobeError):
    """One argument or record is wrong. Nothing was changed, and the next one may be fine."""


class OutOfRangeError(BadValueError):
    """A probability lies outside [0, 1]."""


class BadOutcomeError(BadValueError):
    """An outcome is written in a way that we do not know. Many of these bias the rest."""

    def __init__(self, message: str, written: str = "", options: str = LABEL_OPTIONS) -> None:
        super().__init__(message)
        self.written, self.options = written, options


class MissingFieldError(BadValueError):
    """A record lacks a field that it needs."""

    def __init__(self, field: str, option: str = "") -> None:
        super().__init__(field, option)
        self.field, self.option = field, option

    def __str__(self) -> str:
        return f"no field {shown(self.field)}"

    def beside(self, present: list[str]) -> str:
        """The message in full, given the fields that are there."""
        advice = f"; name the right one with {self.option}" if self.option else ""
        return f"{self}; the fields present are {listed(present)}{advice}"


class LimitError(StepprobeError):
    """There are more distinct names than the stated limit."""


class MergeError(StepprobeError):
    """Two accumulators cannot be merged."""


class InputError(StepprobeError):
    """An input cannot be read any further. `where` is the line or record at fault, if one is."""

    def __init__(self, cause: str, where: str = "") -> None:
        super().__init__(cause)
        self.where, self.is_named = where, False

    def within(self, name: str) -> "InputError":
        """This error, with the input's name before it unless it has one."""
        if not self.is_named:
            self.args = (f"{name}, {self.where}: {self}" if self.where else f"{name}: {self}",)
            self.is_named = True
        return self


class FileChangedError(InputError):
    """A file was rotated or rewritten between two looks at it."""


class StateError(StepprobeError):
    """A saved state cannot be used."""


class UsageError(StepprobeError):
    """Options contradict each other or the input."""


class NeedsOrderError(UsageError):
    """Work that was to be shared out met an event."""

    def __str__(self) -> str:
        return "events depend on their order, so --jobs, --scheduler and Dask cannot share them"


def shown(value: object) -> str:
    """A short repr, so that a huge or hostile value stays one harmless line."""
    short = reprlib.Repr()
    short.maxstring = short.maxother = 60
    short.maxlevel = 2
    try:
        return short.repr(value)
    except ValueError:  # Python refuses to print an integer of thousands of digits
        return "a huge number"


def listed(names: list[str], most: int = 40) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(map(shown, names[:most])) + more if names else "none"


def escaped(text: str) -> str:
    """`text` with its control characters spelled out, so that it cannot steer a terminal."""
    return "".join([c if c.isprintable() else ascii(c)[1:-1] for c in text])
