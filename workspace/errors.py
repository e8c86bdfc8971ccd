class InputError(Exception):
    """A mistake that the user can mend. The message names the cause and the place, and is shown as it is."""
