"""Notes on what an import gave up, each at the place where its element came from."""

from designer.importers.report import Report


class Notes:
    """`kind` is "entity" or "relationship"."""

    def __init__(self, report: Report) -> None:
        self.report = report
        self.places = {element: origin.place for element, origin in report.origins.items()}

    def kept(self, kind: str, name: str, text: str) -> None:
        topic = "Where the design differs, and stays as it is"
        self.report.note("skipped", topic, self.places[kind, name], text)

    def renamed(self, kind: str, name: str, text: str) -> None:
        topic = "Renamed, because the design already stores that name"
        self.report.note("guessed", topic, self.places[kind, name], text)

    def pinned(self, entity: str, text: str) -> None:
        topic = "Relationships that are pinned as references"
        self.report.note("guessed", topic, self.places["entity", entity], text)
