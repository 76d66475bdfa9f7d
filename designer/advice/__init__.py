"""One decision per relationship, with reasons and priced alternatives as data."""

from designer.advice.advisor import Advice, advise

__all__ = ["Advice", "advise"]
