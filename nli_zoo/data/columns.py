"""Which of a table's columns are the premise, the hypothesis and the label."""

import dataclasses
import functools
import re
import unicodedata
from collections.abc import Sequence

from nli_zoo.data.pairs import SIDES

# The usual names for each role, as `column_key` gives them. Earlier ones win.
_USUAL = {
    "premise": "premise sentence1 sentencea text1 texta sent1 question1 s1",
    "hypothesis": "hypothesis sentence2 sentenceb text2 textb sent2 question2 s2",
    "label": "goldlabel label entailmentjudgment entailmentjudgement entailmentlabel "
    "gold labels isduplicate",
}


def column_key(name: object) -> str:
    """Returns the form in which column names are compared."""
    text = unicodedata.normalize("NFKC", str(name))
    return re.sub(r"[\s_.\-\ufeff]", "", text).casefold()


@dataclasses.dataclass(frozen=True, kw_only=True)
class Columns:
    """How to read a table whose names are not the usual ones.

    Attributes:
        premise: The premise's column.
        hypothesis: The hypothesis's column.
        label: The label's column.
        label_names: What the labels 0, 1, 2 and so on mean. -1 then means unlabelled.
        sheet: Which sheet of a workbook to read.
    """

    premise: str | None = None
    hypothesis: str | None = None
    label: str | None = None
    label_names: Sequence[str] | None = dataclasses.field(default=None, compare=False)
    sheet: str | None = None

    def is_header(self, cells: Sequence[object]) -> bool:
        """Tells whether a row names a premise and a hypothesis column."""
        keys = set(map(column_key, cells))
        return all(keys.intersection(_wanted(self, side)) for side in SIDES)

    def roles(self, names: Sequence[str]) -> dict[str, str]:
        """Returns the column for each role. Only the label may be missing.

        Raises:
            ValueError: A column is missing, or there twice.
        """
        return _roles(self, tuple(names))

    def missing(self, names: Sequence[object]) -> str:
        """Says what to do about a row that is no header."""
        keys = set(map(column_key, names))
        lacking = [role for role in _USUAL if not keys & set(_wanted(self, role))]
        chosen = getattr(self, lacking[0])
        shown = ", ".join(repr(str(name)[:30]) for name in names[:12])
        if chosen:
            return f"there is no column {chosen!r} among {shown}."
        return (
            f"there is no {lacking[0]} column among {shown}. Name it with "
            f"--{lacking[0]}-column (in Python, `Columns({lacking[0]}=...)`)."
        )


def _wanted(columns: Columns, role: str) -> list[str]:
    chosen = getattr(columns, role)
    return _USUAL[role].split() if chosen is None else [column_key(chosen)]


@functools.lru_cache(maxsize=256)  # JSON rows each bring their own names.
def _roles(columns: Columns, names: tuple[str, ...]) -> dict[str, str]:
    roles = {}
    for role in _USUAL:
        for key in _wanted(columns, role):
            found = [name for name in names if column_key(name) == key]
            if len(found) > 1:
                raise ValueError(f"the {role} is there twice, as {found}. Rename one.")
            if found:
                roles[role] = found[0]
                break
        else:
            if role in SIDES or columns.label is not None:
                raise ValueError(columns.missing(names))
    if len(set(roles.values())) < len(roles):
        raise ValueError(f"one column cannot have two roles, as in {roles}.")
    return roles
