"""Tables for reading and for print: their layout, and how HTML and LaTeX set it."""
