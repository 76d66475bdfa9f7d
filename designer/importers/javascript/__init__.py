"""Works out the values in JavaScript and TypeScript from their syntax trees. Nothing is run.

Whatever rests on the world outside the files is an `Unknown`, which says where it came from.
"""
