"""What all output shares. `yinma --help` imports this, so it needs no NumPy."""

import json
import re

# JSON allows these bare, but they end a line for some readers or command a terminal.
_UNSAFE_IN_JSON = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff]")


def json_line(value: object) -> str:
    """One line of JSON Lines, with Chinese left readable."""
    return safe_json(json.dumps(value, ensure_ascii=False)) + "\n"


def safe_json(text: str) -> str:
    """The same JSON, with every character escaped that could be taken for more than text."""
    return _UNSAFE_IN_JSON.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def to_utf8(text: str) -> bytes:
    """Output is UTF-8 whatever the locale."""
    return text.encode("utf-8", "backslashreplace")
