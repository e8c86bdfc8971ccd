"""A user's file, from bytes to validated text."""

import gzip
import re
import unicodedata
import zlib
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import IO

import charset_normalizer

from workspace.errors import InputError

MAX_BYTES = 500 * 1024**2  # of one file, unpacked

# Control characters and halves of an emoji can't be stored in PostgreSQL or written to a spreadsheet.
UNSTORABLE = re.compile("[\x00-\x08\x0e-\x1f\ud800-\udfff]")
# What accented letters, curly quotes and emoji become when UTF-8 is read as Windows-1252.
GARBLED = re.compile("Ã[¡-ª¬-º¼-¿€ˆ‰œŸ„]|(?<=[a-z])Ã[\xa0«»]|â€[™œ˜“”¦\x9d]|ðŸ")
STRAY_SHARE = 0.02
NOT_TEXT = {
    b"PK\x03\x04": "a zip archive or an Office file",
    b"\xd0\xcf\x11\xe0": "an Office file",
    b"%PDF-": "a PDF",
}


@dataclass(frozen=True)
class TextFile:
    name: str
    text: str  # NFC, with \n for line ends
    vouched_for: bool = False

    def refuse_garbled(self) -> None:
        if not self.vouched_for and (found := GARBLED.search(self.text)):
            raise InputError(
                f'{self.name}, line {_line_of(found)}: "{found[0]}" looks like a garbled character, as when '
                "a file mixes encodings. Save the file as UTF-8, or name its encoding to take it as it is."
            )

    @property
    def suffix(self) -> str:
        return suffix_of(self.name)


def suffix_of(name: str) -> str:
    """The suffix that says what a file holds: `.csv` for `Outputs.CSV.gz`."""
    return PurePath(name.lower().removesuffix(".gz")).suffix


def open_text(path: Path, encoding: str | None = None) -> TextFile:
    try:
        with path.open("rb") as stream:
            return read_text(stream, str(path), encoding)
    except OSError as error:
        raise InputError(f"Can't read {path}: {error.strerror}.") from error


def read_text(stream: IO[bytes], name: str, encoding: str | None = None) -> TextFile:
    """Naming the encoding also vouches for the text, so garbled-looking letters are then accepted."""
    text = normalised(_decode(_unpack(stream, name), name, encoding).removeprefix("\ufeff"))
    if found := UNSTORABLE.search(text):
        check_storable(found[0], f"{name}, line {_line_of(found)}")
    file = TextFile(name, text, vouched_for=bool(encoding))
    # A large corpus has a stray case or two. A file that was saved or read wrongly has them throughout.
    beyond_ascii = len(text) - len(text.encode("ascii", "ignore"))
    if len(GARBLED.findall(text)) > STRAY_SHARE * beyond_ascii:
        file.refuse_garbled()
    return file


def normalised(text: str) -> str:
    return unicodedata.normalize("NFC", text.replace("\r\n", "\n").replace("\r", "\n"))


def check_storable(text: str, place: str) -> str:
    if found := UNSTORABLE.search(text):
        raise InputError(f"{place}: the text holds a broken or control character (U+{ord(found[0]):04X}).")
    return text


def _line_of(found: re.Match[str]) -> int:
    return found.string.count("\n", 0, found.start()) + 1


def _unpack(stream: IO[bytes], name: str) -> bytes:
    try:
        data = (gzip.GzipFile(fileobj=stream) if name.lower().endswith(".gz") else stream).read(MAX_BYTES + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{name} is not a whole gzip file: {error}.") from error
    if len(data) > MAX_BYTES:
        raise InputError(f"{name} holds more than {MAX_BYTES // 1024**2} MB. Split it into several files.")
    for start, kind in NOT_TEXT.items():
        if data.startswith(start):
            raise InputError(f"{name} is {kind}. Save it as plain text or CSV.")
    return data


def _decode(data: bytes, name: str, encoding: str | None) -> str:
    if encoding:
        try:
            return data.decode(encoding)
        except LookupError as error:
            raise InputError(f'{name}: there is no encoding called "{encoding}".') from error
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
            raise InputError(f"{name}, line {line}: this is not {encoding} text.") from error
    match = charset_normalizer.from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if match is None:
        raise InputError(
            f"{name} is not UTF-8, UTF-16 or Windows-1252 text. If it is text, name its encoding."
        )
    return str(match)
