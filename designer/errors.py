class InputError(Exception):
    """Something the user can put right. The message is shown as it is, without a traceback."""


class DesignError(InputError):
    """A fault at one place in a design.

    `place` is for people ("entity “Post”, field “title”"); `key` is the key at fault, so that a
    form can show `problem` beside the right input.
    """

    def __init__(self, problem: str, place: str = "", key: str = "") -> None:
        super().__init__(f"{place[:1].upper()}{place[1:]}: {problem}" if place else problem)
        self.problem = problem
        self.place = place
        self.key = key
