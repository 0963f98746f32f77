from .theme import save_figure as save_figure
