"""The web page: static files that call the API like any other client."""

from flask import Blueprint, Response, render_template

from counterform.options import MAX_TEXT_LENGTH, SAME_MARK, SIGNAL_OF_INPUT, WORTH_A_LOOK
from counterform.signals import registry

# Trusted Types with no policy make the browser refuse to parse any string as markup.
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'"
)

page = Blueprint("page", __name__, static_folder="static", template_folder="templates")


@page.get("/")
def index() -> str:
    """The page, with the thresholds, limits and signals' names that `lib/format.js` reads."""
    return render_template(
        "index.html",
        same_mark=SAME_MARK,
        worth_a_look=WORTH_A_LOOK,
        signals=registry.names(),
        words_signal=SIGNAL_OF_INPUT["text"],
        text_length=MAX_TEXT_LENGTH,
    )


@page.after_request
def protect(response: Response) -> Response:
    response.headers["Content-Security-Policy"] = _POLICY
    response.headers["Cross-Origin-Opener-Policy"] = "same-origin"
    response.headers["Referrer-Policy"] = "no-referrer"
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers["Cache-Control"] = "no-cache"  # an upgrade must not mix old and new modules
    return response
