"""One self-contained HTML page of formulations, derivations, solver tables and figures."""

from ..errors import require_extra

require_extra("matplotlib", "jinja2", "latex2mathml")

from .page import write_report  # noqa: E402

__all__ = ["write_report"]
