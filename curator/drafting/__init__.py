"""`curator init`: inference of a commented rule file from a table."""

from curator.drafting.draft import Draft, init

__all__ = ["Draft", "init"]
