"""The process that runs Graphviz, whose C code may crash or never finish.

It answers pickled requests from `engine` until its input closes, and imports nothing of Nestwise.
"""

import faulthandler
import os
import pickle
import sys


def main() -> None:
    # Whatever a C library prints must not mix with the answers.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    import pygraphviz

    while True:
        try:
            sources, file_format, seconds = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        # Ends this process even if the one that waits for it has been killed.
        faulthandler.dump_traceback_later(seconds + 5, exit=True)
        drawings = []
        for source in sources:
            graph = pygraphviz.AGraph(string=source)
            drawings.append(graph.draw(format=file_format, prog="dot"))
            graph.close()
        faulthandler.cancel_dump_traceback_later()
        pickle.dump(drawings, answers)
        answers.flush()


if __name__ == "__main__":
    main()
