"""Names that mean something to Graphviz, SVG, Markdown or Mermaid."""

from itertools import pairwise

from tests.support.sketch import design, field, link

NAMES = [
    "a&amp;b &#65;", "<b>x</b><script>", r"back\N\G\n end" + "\\", 'a:b "q" it\'s', "[x]]> {a|b}",
    "顧客 é 😀", "مرحبا", "%%{init}%% #35;", "direction LR", "__proto__", "*b* `c` $$x$$", "1. one",
    "PK", "style", "end", "WWWWWWWWWWWW",
]  # fmt: skip


def awkward_design():
    """A chain of entities, in which every kind of element goes by each of the names."""
    entities = [{"name": name, "count": 10, "area": NAMES[n % 2]} for n, name in enumerate(NAMES)]
    entities[0]["fields"] = [field(name) for name in NAMES]
    return design(entities, [link(a, b, name=a) for a, b in pairwise(NAMES)])
