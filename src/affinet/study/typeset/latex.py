"""Tables in LaTeX, with booktabs. Any label is set as text, and needs no further package."""

import functools
import textwrap
import unicodedata

from affinet.study.typeset.table import FIGURE_SPACE, PUNCTUATION_SPACE, Cell, Table

# More rows than this do not fit on a page.
MOST_IN_A_FLOAT = 40
# A heading is broken at the width of its cells, but not below this many characters.
NARROWEST = 8
SHRUNK_TO_FIT = r"\ifdim\wd0>\linewidth\resizebox{\linewidth}{!}{\usebox0}\else\usebox0\fi"

MATH = {
    **{"−": "-", "<": "<", ">": ">", "|": "|", "′": "'", "*": r"\ast", "≤": r"\leq", "≥": r"\geq"},
    **{"≠": r"\neq", "≈": r"\approx", "±": r"\pm", "×": r"\times", "∞": r"\infty", "∈": r"\in"},
    **{"√": r"\surd", "→": r"\rightarrow", "·": r"\cdot", "∼": r"\sim", "~": r"\sim", "ℓ": r"\ell"},
    **{"†": r"\dagger", "‡": r"\ddagger", "§": r"\mathsection", "\\": r"\backslash"},
    **{"ε": r"\varepsilon", "ϵ": r"\epsilon", "λ": r"\lambda", "Λ": r"\Lambda", "µ": r"\mu"},
    **{"φ": r"\varphi", "ϕ": r"\phi", "ϑ": r"\vartheta", "ς": r"\varsigma"},
    **{
        letter: "\\" + case(unicodedata.name(letter).split()[-1])
        for letters, case in (("αβγδζηθικμνξπρστυχψω", str.lower), ("ΓΔΘΞΠΣΥΦΨΩ", str.title))
        for letter in letters
    },
}
TEXT = {
    **{character: "\\" + character for character in "#$%&_{}"},
    # Braces keep a bracket from being an argument of \\, and these from forming ligatures.
    **{character: f"{{{character}}}" for character in "[]-`"},
    **{"^": r"\^{}", '"': "''", "–": "--", "—": "---"},
    **{FIGURE_SPACE: r"\phantom{0}", PUNCTUATION_SPACE: r"\phantom{.}"},
}
# LaTeX knows these, but its default font encoding lacks them.
IN_T1 = "«»‹›‚„˛ÐðÞþĐđŊŋĄąĘęĮįŲųǪǫ"


def latex_table(table: Table, label: str, wide: bool) -> str:
    """A float, which spans a page's two columns if ``wide``, or for many rows a longtable."""
    columns = "@{}" + "l" * len(table.stubs) + r"r@{\,}l" * len(table.headings) + "@{}"
    caption = rf"\caption{{{escape(table.caption)}}}\label{{{label}}}"
    head, body = [r"\toprule", *_header(table), r"\midrule"], []
    for starts_group, labels, cells in table.body:
        body += [r"\addlinespace"] * starts_group + [
            _line(*map(escape, labels), *map(_cell, cells))
        ]
    note = rf"{{\footnotesize\raggedright {escape(table.note)}\par}}"
    if len(table.rows) > MOST_IN_A_FLOAT:
        lines = [
            r"% Needs \usepackage{booktabs,longtable}",
            r"\begingroup\small",
            rf"\begin{{longtable}}{{{columns}}}",
            *(caption + r"\\", *head, r"\endfirsthead", *head, r"\endhead"),
            *(r"\bottomrule", r"\endfoot", *body, r"\end{longtable}"),
            rf"\noindent{note}\endgroup",
        ]
    else:
        environment = "table*" if wide else "table"
        lines = [
            r"% Needs \usepackage{booktabs}. With graphicx, a table that is too wide is shrunk.",
            *(rf"\begin{{{environment}}}", r"\centering\small", caption, r"\smallskip"),
            r"\providecommand\resizebox[3]{#3}",
            rf"\sbox0{{\begin{{tabular}}{{{columns}}}",
            *(*head, *body, r"\bottomrule", r"\end{tabular}}", SHRUNK_TO_FIT),
            rf"\par\smallskip\parbox{{\ifdim\wd0>\linewidth\linewidth\else\wd0\fi}}{{{note}}}",
            rf"\end{{{environment}}}",
        ]
    return "\n".join(lines) + "\n"


def escape(text: str) -> str:
    return "".join(map(_character, unicodedata.normalize("NFC", " ".join(text.splitlines()))))


@functools.cache
def _character(character: str) -> str:
    if character in TEXT:
        return TEXT[character]
    if character in MATH:
        return rf"\({MATH[character]}\)"
    if character in IN_T1:
        return rf"{{\fontencoding{{T1}}\selectfont {character}}}"
    if not character.isprintable():
        return " " * character.isspace()
    kind, _, code = unicodedata.decomposition(character).partition(" ")
    if kind in ("<sub>", "<super>") and " " not in code:
        return rf"\text{kind[1:-1]}script{{{_character(chr(int(code, 16)))}}}"
    if character.isascii():
        return character
    # XeTeX and LuaTeX take any character. pdfTeX stops at one that the preamble has not set up.
    known = rf"\ifcsname u8:\detokenize{{{character}}}\endcsname {character}\else ?\fi"
    is_latin = ord(character) < 0x100 and character.isalpha()
    return character if is_latin else rf"{{\ifdefined\Umathchar {character}\else{known}\fi}}"


def _header(table: Table) -> list[str]:
    lines, header = [], table.header
    columns = zip(*(cells for _, cells in table.rows), strict=True)
    widths = [max(len(cell.value) + len(cell.error) + 2 for cell in column) for column in columns]
    for line in header:
        stubs = table.stubs if line is header[-1] else [""] * len(table.stubs)
        spans, rules, start = [], "", len(stubs) + 1
        for text, span in line:
            end = start + 2 * span - 1
            is_last = end == len(stubs) + 2 * len(table.headings)
            column = "c@{}" if is_last else "c"
            first = (start - len(stubs)) // 2
            heading = _heading(text, sum(widths[first : first + span]))
            spans.append(rf"\multicolumn{{{2 * span}}}{{{column}}}{{{heading}}}")
            rules += rf"\cmidrule({'l' if is_last else 'lr'}){{{start}-{end}}}" * bool(text)
            start = end + 1
        lines += [_line(*map(escape, stubs), *spans), *[rules] * (line is not header[-1])]
    return lines


def _heading(text: str, width: int) -> str:
    lines = list(map(escape, textwrap.wrap(text, max(width, NARROWEST), break_long_words=False)))
    stacked = r"\\".join(lines)
    return rf"\begin{{tabular}}[b]{{@{{}}c@{{}}}}{stacked}\end{{tabular}}" if lines[1:] else stacked


def _cell(cell: Cell) -> str:
    mark = cell.mark and rf"\textsuperscript{{{escape(cell.mark)}}}"
    return f"{escape(cell.value)} & {escape(cell.error)}{mark}"


def _line(*cells: str) -> str:
    return " & ".join(cells) + r" \\"
