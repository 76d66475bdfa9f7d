"""What is expected of a side that has no maximum, and why."""

from designer.design.model import Relationship
from designer.design.values import Basis, Toward, opposite
from designer.text import indefinite, plural

# Nestwise's own guesses: for lines and picks from a list, and for the members of a record.
FEW_EXPECTED = 100
LISTED_EXPECTED = 200


def expecting(link: Relationship, toward: Toward, most: int | None, basis: Basis) -> Relationship:
    return link.replace(**{toward: link.side(toward).replace(expected=most, basis=basis)})


def grounds(link: Relationship, toward: Toward) -> str:
    """What the expectation rests on, as a sentence. Empty if the side has none, or a maximum."""
    side, source = link.side(toward), link.entity(opposite(toward))
    one, others = indefinite(source), plural(link.entity(toward))
    if link.most(toward) is not None or (side.basis is None and side.expected is None):
        return ""
    if side.expected is None:
        because = {
            "events": "they look like events, which pile up",
            "records": "they look like main records, which others refer to",
        }.get(side.basis or "", "you said so")
        return f"The {others} of {one} are taken to have no limit: {because}."
    because = {
        "lines": f"they look like parts of their {source}, which nothing else refers to",
        "list": "there is at most one for each entry of what looks like a lookup list",
        "values": "a key or unique rule in the source leaves room for no more",
        "members": f"their join table looks like a list that each {source} has",
    }.get(side.basis or "", "you said so")
    return (
        f"The advice expects at most {side.expected:,} {others} for {one}, because {because}. "
        "No validator enforces that."
    )


def orphans(link: Relationship) -> str:
    """What is known of children that have no parent, as the start of a sentence."""
    share, children = link.parents.avg, plural(link.child)
    allowed = f"source allows {indefinite(link.child)} with no {link.parent}"
    if not link.parents.optional or (share is not None and share < 1 and not link.assumed):
        return f"Some {children} have no {link.parent}"
    if share == 1:
        return f"Every {link.child} in the data has its {link.parent}, but the {allowed}"
    return f"The {allowed}"
