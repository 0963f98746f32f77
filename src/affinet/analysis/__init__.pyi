from .run import analyse as analyse
