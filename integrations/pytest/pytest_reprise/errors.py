"""The package's exception."""


class RepriseError(Exception):
    """The proxy cannot be started or reached, or has refused a request."""
