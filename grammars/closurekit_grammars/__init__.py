"""One Lark grammar for each built-in format, and its export for llguidance."""

from pkgutil import get_data


def constrained(format: str) -> str:
    """A built-in format's grammar for constrained decoding."""
    return (get_data(__name__, f"llguidance/{format}.lark") or b"").decode("utf-8-sig")
