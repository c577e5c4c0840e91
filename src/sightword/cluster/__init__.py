"""The pipeline as a Ray Data stage. Needs the `ray` extra."""

from sightword.extras import needs

with needs("ray", "describing with Ray"):
    from sightword.cluster.session import connected
    from sightword.cluster.stage import Describer

__all__ = ["Describer", "connected"]
