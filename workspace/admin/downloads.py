"""These functions build the responses that send a file, a table or a figure as a download."""

from collections.abc import Callable
from io import BytesIO
from tempfile import TemporaryFile
from typing import IO

from django.http import FileResponse, Http404, StreamingHttpResponse
from django.utils.http import content_disposition_header

from workspace.figures.drawing import FIGURE_TYPES
from workspace.tables.formats import FORMATS
from workspace.tables.table import Table


def download(content: bytes, filename: str, content_type: str) -> FileResponse:
    return FileResponse(BytesIO(content), as_attachment=True, filename=filename, content_type=content_type)


def download_written(write: Callable[[IO[bytes]], None], filename: str) -> FileResponse:
    """Send what `write` puts in a temporary file, for content that is too large to hold in memory."""
    file = TemporaryFile()  # noqa: SIM115  (the response closes it)
    write(file)
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename=filename)


def download_table(table: Table, stem: str, file_format: str) -> StreamingHttpResponse:
    """Stream a table in one of FORMATS, as a file whose name is `stem` and the format's suffix."""
    if (chosen := FORMATS.get(file_format)) is None:
        raise Http404
    response = StreamingHttpResponse(chosen.pieces(table), content_type=chosen.content_type)
    response["Content-Disposition"] = str(content_disposition_header(True, stem + chosen.suffix))
    return response


def download_figure(draw: Callable[[str], bytes], stem: str, file_format: str) -> FileResponse:
    """Send the figure that `draw(file_format)` returns, in one of FIGURE_TYPES."""
    if file_format not in FIGURE_TYPES:
        raise Http404
    return download(draw(file_format), f"{stem}.{file_format}", FIGURE_TYPES[file_format])
