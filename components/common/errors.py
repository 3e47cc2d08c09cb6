"""Errors whose message is written for the user, and is shown without a traceback."""


class PixelgateError(Exception):
    """The job could not be finished."""

    exit_code = 1


class InputError(PixelgateError):
    """The configuration or the data is at fault."""

    exit_code = 2
