"""The syntax that OBJ and MTL files share: a keyword and its arguments on each line."""

import math
from collections.abc import Iterator

from stepframe.engine.assets.reading import Reading, decode_text
from stepframe.engine.errors import AssetError, describe

LARGEST = 1e30  # Leaves room below the largest float32.
_GROWTH = 8  # About how many bytes one byte of text takes once it is split and parsed.
_LINE_BYTES = 32
_LINES_PER_REPORT = 16_384
# Text that went through a word processor or a web page, or was joined from several files.
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\x1a\0"))


def statements(reading: Reading, data: bytes, place: str) -> Iterator[tuple[int, str, str]]:
    """The line number, lower-case keyword and remaining text of each statement."""
    breaks = max(data.count(b"\n"), data.count(b"\r"))
    reading.spend(_GROWTH * len(data) + _LINE_BYTES * breaks, place)
    text = decode_text(data).translate(_INVISIBLE)
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    lines.append("")  # Ends a statement that the last line continues.
    pending: list[str] = []
    for number, line in enumerate(lines, 1):
        if not number % _LINES_PER_REPORT:
            reading.progress.show("line", number, len(lines))
        line = line.strip()
        if line.startswith("#"):
            continue
        if line.endswith("\\"):
            pending.append(line[:-1])
            continue
        if pending:
            line, pending = " ".join([*pending, line]), []
        if words := line.split(None, 1):
            yield number, words[0].lower(), words[1] if len(words) > 1 else ""


def words_of(text: str) -> list[str]:
    """Arguments without their comment. Not for names: 3ds Max writes `Material #25`."""
    return text.partition("#")[0].split()


def number_or_nan(word: str) -> float:
    try:
        # Exporters that print in the user's locale write a decimal comma.
        value = float(word.replace(",", ".").replace("\u2212", "-"))
    except ValueError:
        return math.nan
    return value if abs(value) <= LARGEST else math.nan


def numbers_of(text: str, least: int) -> list[float]:
    """At least `least` finite numbers. The caller adds the place to the error."""
    values = list(map(number_or_nan, words_of(text)))
    # 1.#INF is how old Windows programs print infinity.
    if len(values) < least or math.isnan(sum(values)) or ".#" in text:
        raise AssetError(
            f"has {describe(text)} where {least} or more finite numbers belong. Correct the line."
        )
    return values
