"""Jinja templates. Pages are autoescaped."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from verifier.report.wording import visible

_ENVIRONMENT = Environment(
    loader=PackageLoader("verifier.report"),
    autoescape=lambda name: name is not None and ".html" in name,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
    finalize=lambda value: visible(value) if type(value) is str else value,
)


def render_template(name: str, **values: object) -> str:
    return _ENVIRONMENT.get_template(name).render(values)
