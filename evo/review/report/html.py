"""The report's data, script and style, put together as one file that needs no network."""

import base64
import hashlib
import json
from importlib.resources import files
from string import Template

from evo.review.report.shown import Json

_SCRIPTS = ("elements", "spelling", "search", "layout", "graph", "terms", "rounds", "health", "views")


def page(data: Json) -> str:
    """Users' text travels as JSON and is set as text, and the page's security policy allows only its own script."""
    folder = files("evo.review") / "page"
    script = "\n".join((folder / f"{name}.js").read_text(encoding="utf-8") for name in _SCRIPTS)
    return Template((folder / "page.html").read_text(encoding="utf-8")).substitute(
        data=json.dumps(data, separators=(",", ":"), default=str).replace("<", "\\u003c"),
        style=(folder / "page.css").read_text(encoding="utf-8"),
        script=script,
        digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
