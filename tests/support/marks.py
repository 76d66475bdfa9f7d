"""Which cases of a test `make test` runs."""

import pytest


def slow_but(cases, *quick):
    return [case if case in quick else pytest.param(case, marks=pytest.mark.slow) for case in cases]
