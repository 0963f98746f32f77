"""Result tables as small HTML pages, for the report."""

import html
from collections.abc import Sequence
from pathlib import Path

from tabulate import tabulate

from affinet.io.atomic import atomic_path

STYLE = """
body { font: 14px/1.45 system-ui, sans-serif; color: #222; margin: 1.5em; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: 0.15em 0.7em; text-align: left; white-space: nowrap; }
th { position: sticky; top: 0; background: white; box-shadow: 0 1px #222; }
tbody tr:nth-child(even) { background: #f3f3f3; }
"""


def element(tag: str, text: str) -> str:
    return f"<{tag}>{html.escape(text)}</{tag}>"


def section(title: str, caption: str, rows: Sequence[dict[str, str]]) -> str:
    """A captioned table, or nothing if it has no rows."""
    table = tabulate(rows, "keys", "html", disable_numparse=True)
    return element("h2", title) + element("p", caption) + table if rows else ""


def write_page(path: Path, title: str, *body: str) -> None:
    head = f'<meta charset="utf-8">{element("title", title)}<style>{STYLE}</style>'
    page = f'<!doctype html><html lang="en">{head}{element("h1", title)}{"".join(body)}</html>\n'
    with atomic_path(path) as draft:
        draft.write_text(page, encoding="utf-8")


def rounded(number: str) -> str:
    return number and f"{float(number):z.4f}"
