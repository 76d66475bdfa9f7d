"""A placed scene in Graphviz's language, with every position given, for it only to paint."""

import graphviz

from designer.diagram import style
from designer.diagram.dot import ARROWHEADS, EDGES, NODES, arrow_look, clear_of_card, cluster, table
from designer.diagram.placement import MARGIN, Course, Placement
from designer.diagram.scene import Arrow, Scene


def write_placed_dot(scene: Scene, placed: Placement, **attributes: str) -> str:
    bounds = placed.bounds

    def xy(point: complex) -> str:
        return f"{point.real - bounds.left:.1f},{bounds.bottom - point.imag:.1f}"

    def spline(arrow: Arrow, course: Course) -> str:
        tips = zip("se", course.tips, arrow.ends, strict=True)
        heads = [f"{letter},{xy(tip)}" for letter, tip, end in tips if end != "none"]
        return " ".join([*heads, *map(xy, course.points)])

    settings = {"layout": "nop2", "outputorder": "edgesfirst", "pad": f"{MARGIN / 72:.2f}"}
    settings["fontname"] = NODES["fontname"]
    graph = graphviz.Digraph(graph_attr=settings | attributes, node_attr=NODES, edge_attr=EDGES)
    groups = {}
    for number, (area, frame) in enumerate(placed.areas.items()):
        groups[area] = cluster(number, area, outline=False)
        corners = complex(frame.left, frame.bottom), complex(frame.right, frame.top)
        title = frame.corner + style.area_title_middle(area)
        groups[area].graph_attr.update(bb=",".join(map(xy, corners)), lp=xy(title))
    for number, (card, box) in enumerate(zip(scene.cards, placed.cards, strict=True)):
        holder = groups.get(scene.card_areas[number] or "", graph)
        holder.node(f"n{number}", f"<{table(card, {}, int(box.size.real))}>", pos=xy(box.centre))
    for group in groups.values():
        graph.subgraph(group)
    for arrow, course in zip(scene.arrows, placed.courses, strict=True):
        look = arrow_look(arrow, outline=False, labelled=course.label is not None)
        if course.label is not None:
            look["lp"] = xy(course.label)
        graph.edge(
            *(f"n{scene.card_numbers[key]}" for key in (arrow.tail, arrow.head)),
            pos=spline(arrow, course),
            arrowtail=clear_of_card(ARROWHEADS[arrow.ends[0]]),
            arrowhead=clear_of_card(ARROWHEADS[arrow.ends[1]]),
            **look,
        )
    return str(graph.source)
