"""Files for setting an exam up. The students and answers are synthetic."""

import io
import zipfile

import openpyxl

WHY = ["山の上は気圧が低いから。", "空気が膨張して冷えるため。", "太陽に近くなるから。", "水蒸気が凝結するから。"]
NAMES = ["佐藤 太郎", "鈴木 花子", "高橋 一郎", "田中 二郎"]


def workbook(**worksheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in worksheets.items():
        worksheet = book.create_sheet(name)
        for row in rows:
            worksheet.append(row)
    book.save(content)
    return content.getvalue()


def zipped(**files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


PLAIN = [("番号", "解答"), *enumerate(WHY, 1)]
TWO_WORKSHEETS = workbook(前期=PLAIN, 後期=[("学籍番号", "解答"), ("a1", WHY[0])])
