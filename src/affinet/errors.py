"""The one error that a user's data or settings can cause."""


class InputError(ValueError):
    """Data or settings that cannot be used. The message names the cause and the fix."""
