"""Tables and pages in HTML."""

from html import escape
from pathlib import Path

from affinet.io.atomic import atomic_path
from affinet.study.typeset.table import Cell, Table

STYLE = """
body { font: 14px/1.45 system-ui, sans-serif; color: #222; margin: 1.5em; }
p, dl { max-width: 50em; }
dt { font-weight: 600; }
summary { cursor: pointer; margin: 0.3em 0; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; margin-top: 0.8em;
        border-top: 2px solid #222; border-bottom: 2px solid #222; }
caption { text-align: left; padding-bottom: 0.4em; }
th, td { padding: 0.1em 0.7em; text-align: left; white-space: nowrap; font-weight: normal; }
thead { position: sticky; top: 0; background: white; }
thead th { font-weight: 600; }
thead th[colspan] { text-align: center; }
thead tr:last-child th, thead th.group { border-bottom: 1px solid #222; }
tr.group > * { padding-top: 0.6em; }
td.value { text-align: right; padding-right: 0; }
td.error { padding-left: 0.3em; color: #555; }
sup { line-height: 0; color: #b03000; }
.note { font-size: 12px; margin-top: 0.4em; }
"""


def element(tag: str, text: str, attributes: str = "") -> str:
    return f"<{tag}{attributes and ' '}{attributes}>{escape(text)}</{tag}>"


def html_table(table: Table) -> str:
    if not table.rows:
        return ""
    lines = [f"<table>{table.caption and element('caption', table.caption)}<thead>"]
    header = table.header
    for line in header:
        stubs = table.stubs if line is header[-1] else [""] * len(table.stubs)
        spans = (
            element("th", text, f'colspan="{2 * span}"' + ' class="group"' * bool(text))
            for text, span in line
        )
        lines.append(f"<tr>{''.join(element('th', stub) for stub in stubs)}{''.join(spans)}</tr>")
    lines.append("</thead><tbody>")
    for starts_group, labels, cells in table.body:
        start = '<tr class="group">' if starts_group else "<tr>"
        stub = "".join(element("th", label) for label in labels)
        lines.append(f"{start}{stub}{''.join(map(_cell, cells))}</tr>")
    lines += ["</tbody></table>", table.note and element("p", table.note, 'class="note"')]
    return "\n".join(lines)


def folded(title: str, body: str) -> str:
    return body and f"<details>{element('summary', title)}{body}</details>"


def section(title: str, text: str, *body: str) -> str:
    """Nothing, if it has no body."""
    content = "\n".join(filter(None, body))
    return content and element("h2", title) + (text and element("p", text)) + content


def write_page(path: Path, title: str, *body: str) -> None:
    head = f'<meta charset="utf-8">{element("title", title)}<style>{STYLE}</style>'
    page = f'<!doctype html><html lang="en">{head}{"".join(body)}</html>\n'
    with atomic_path(path) as draft:
        draft.write_text(page, encoding="utf-8")


def _cell(cell: Cell) -> str:
    mark = cell.mark and element("sup", cell.mark)
    value = element("td", cell.value, 'class="value"')
    return f'{value}<td class="error">{escape(cell.error)}{mark}</td>'
