"""Fills the templates in `pages`. Every value is escaped unless it is `Markup`."""

import functools
from typing import Any

import jinja2


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("nli_zoo.evaluation", "pages"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["percent"] = "{:.1%}".format
    environment.filters["thousands"] = "{:,}".format
    environment.globals["zip"] = zip
    return environment


def render(template: str, **values: Any) -> str:
    """Returns a whole page, which loads nothing from anywhere."""
    return _environment().get_template(template).render(**values)
