from io import BytesIO

import xlsxwriter


def workbook(rows=(), edit=None, **more_sheets):
    """XLSX bytes. `edit(book, first sheet)` adds what plain rows can't say."""
    content = BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        for title, own in {"First": rows, **more_sheets}.items():
            sheet = book.add_worksheet(title)
            for number, row in enumerate(own):
                sheet.write_row(number, 0, row)
        if edit:
            edit(book, book.worksheets()[0])
    return content.getvalue()
