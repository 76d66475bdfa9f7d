"""What Nestwise adds to Graphviz's own time: `python -m benchmarks.diagrams DESIGN...`."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from timeit import repeat

from designer.advice import advise
from designer.design.file import load_design
from designer.diagram import documents_view, entities_view, inline_svg
from designer.diagram.dot import write_dot
from designer.diagram.engine import POOL


def _fastest(work: Callable[[], object]) -> float:
    return min(repeat(work, number=1, repeat=3))


def main() -> None:
    print("entities  view       Graphviz  writing the DOT  redrawing, placement cached")
    for path in sys.argv[1:]:
        design = load_design(Path(path))
        views = {
            "entities": entities_view(design),
            "documents": documents_view(advise(design).layout),
        }
        for name, scene in views.items():
            write = partial(write_dot, scene.shortened(), outline=True)
            layout = _fastest(partial(POOL.draw, write(), "json0", heavy=True))
            writing, redrawing = _fastest(write), _fastest(partial(inline_svg, scene))
            print(
                f"{len(design.entities):8,}  {name:9}  {layout:6.2f} s"
                f"  {writing / layout:14.2f}×  {redrawing / layout:26.2f}×"
            )


if __name__ == "__main__":
    main()
