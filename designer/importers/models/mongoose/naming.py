"""The collection that Mongoose derives from a model's name, with its oddities."""

import re

_UNCHANGED = frozenset({
    "advice", "cooperation", "deer", "digestion", "energy", "equipment", "excretion", "expertise",
    "fish", "health", "information", "justice", "labour", "machinery", "media", "money", "moose",
    "news", "paper", "pollution", "rain", "rice", "series", "sewage", "sheep", "species", "status",
})  # fmt: skip
# What to replace, and with what. The first that fits counts.
_ENDINGS = (
    ("(?<=human)$", "s"),
    ("(?<=m)an$", "en"),
    ("person$", "people"),
    ("(?<=child)$", "ren"),
    ("^ox$", "oxen"),
    ("(?:(?<=ax)|(?<=test))is$", "es"),
    ("(?:(?<=octop)|(?<=cact)|(?<=foc)|(?<=fung)|(?<=nucle))us$", "i"),
    ("(alias|status|virus|bus|buffalo|tomato|potato)$", r"\1es"),
    ("(?<=[ti])um$", "a"),
    ("sis$", "ses"),
    ("(?<=[^f])fe$|(?<=[lr])f$", "ves"),
    ("(?:(?<=[^aeiouy])|(?<=qu))y$", "ies"),
    ("(x|ch|ss|sh)$", r"\1es"),
    ("(matr|vert|ind)ix", r"\1ices"),
    ("(?<=[m|l])ouse$", "ice"),
    ("(?<=quiz)$", "zes"),
    ("^goose$", "geese"),
    ("(?<=[a-rt-z])$", "s"),
)


def collection_name(model: str) -> str:
    """ "BlogPost" → "blogposts"; "Person" → "people"; "Status" → "status"."""
    name = model.lower()
    for ending, plural in () if name in _UNCHANGED else _ENDINGS:
        if re.search(ending, name):
            return re.sub(ending, plural, name)
    return name
