"""Showing users' text where a terminal or a reader of lines could mistake it for commands."""


def printable(value: object) -> str:
    """`value` as text on one line, with its control codes spelt out."""
    text = str(value)
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)
