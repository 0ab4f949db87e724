"""Works out the classes of a user's pairs, and holds some pairs out."""

import difflib
import hashlib
from collections import Counter, defaultdict

import numpy as np

from nli_zoo.data.label_names import NLI_LABELS, NO_LABEL, label_key
from nli_zoo.data.pairs import Pairs

_HELD_OUT_SHARE = 0.1
_MOST_HELD_OUT = 10_000


def find_labels(pairs: Pairs) -> tuple[str, ...]:
    """Returns the pairs' classes: the NLI labels in their usual order, then the rest.

    Raises:
        ValueError: There are fewer than two, or one of them looks like a slip.
    """
    named = [label for label in pairs.labels or () if label is not None]
    named += [label for row in pairs.probabilities or () if row for label in row]
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for label, count in Counter(map(str, named)).items():
        spellings[label_key(label)][label.strip()] += count
    spellings.pop(NO_LABEL, None)
    if len(spellings) < 2:
        raise ValueError(
            f"Training needs two or more labels, and {pairs.origin} has "
            f"{list(spellings) or 'none'}. If the column has an unusual name, give it "
            "with --label-column (in Python, `Columns(label=...)`)."
        )
    counts = {key: found.total() for key, found in spellings.items()}
    names = {key: _commonest(spellings[key]) for key in sorted(spellings)}
    if slips := {key for key in counts if _is_slip(key, counts)}:
        for row, label in enumerate(pairs.labels or ()):
            if label_key(label) in slips:
                others = ", ".join(
                    repr(names[key]) for key in names if key not in slips
                )
                raise ValueError(
                    f"The label at {pairs.locate(row)} is {label!r}, which looks like "
                    f"a slip beside {others}. Correct it or, if it is a class, list "
                    "every class with --labels (in Python, `labels=`)."
                )
    usual = [name for name in NLI_LABELS if name in names]
    return (*usual, *(name for key, name in names.items() if key not in usual))


def _commonest(spellings: Counter[str]) -> str:
    return min(spellings, key=lambda name: (-spellings[name], name))


def _is_slip(key: str, counts: dict[str, int]) -> bool:
    if key in NLI_LABELS or len(counts) == 2:
        return False
    commoner = [other for other in counts if counts[other] >= 3 * counts[key]]
    # "class 1" is no slip for "class 2", nor "not same" for "same".
    alike = [
        other
        for other in difflib.get_close_matches(
            key, [*commoner, *set(NLI_LABELS) & set(counts)], cutoff=0.75
        )
        if not (other[-1].isdigit() and key[-1].isdigit())
        and not key.endswith(f"_{other}")
    ]
    is_alone = counts[key] == 1 and len(commoner) >= 2
    return bool(alike) or is_alone or set(NLI_LABELS) <= set(counts)


def hold_out(pairs: Pairs, seed: int = 0) -> tuple[Pairs, Pairs]:
    """Returns pairs to train on, and about a tenth of them (at most 10,000) to check.

    A premise stays on one side, whatever its case and spacing, and the choice does not
    depend on the order of the rows.
    """
    keys = {
        premise: hashlib.blake2b(
            f"{seed} {''.join(premise.casefold().split())}".encode(), digest_size=7
        ).digest()
        for premise in set(pairs.premises)
    }
    draws = [int.from_bytes(keys[premise]) for premise in pairs.premises]
    _, groups = np.unique(draws, return_inverse=True)
    sizes = np.bincount(groups, pairs.is_labelled())
    wanted = min(_HELD_OUT_SHARE * sizes.sum(), _MOST_HELD_OUT)
    # A premise that most pairs share would leave little to learn from.
    eligible = (sizes > 0) & (sizes <= sizes.sum() / 2)
    chosen = eligible & (np.cumsum(sizes * eligible) - sizes < wanted)
    if not chosen.any():
        raise ValueError(
            f"{pairs.origin} has too few different premises to hold some out. Give "
            "validation pairs of their own."
        )
    held = chosen[groups]
    return pairs.take(np.flatnonzero(~held)), pairs.take(np.flatnonzero(held))
