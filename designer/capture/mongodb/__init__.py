"""MongoDB's traffic: `recordings` reads the calls, `translating` puts each into the design's
terms, and `following` finds those that belong together."""
