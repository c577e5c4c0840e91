"""Join a Ray cluster, or start one that talks to nothing outside this machine."""

import logging
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest.mock import patch

import ray
from ray._private import node, ray_constants

from sightword.errors import SightwordError
from sightword.runtime.parallel import cores

LOCAL = "local"


@contextmanager
def connected(address: str = LOCAL, **settings: Any) -> Iterator[None]:
    """`ray.init` and `ray.shutdown`, with usage reporting off. `settings` go to `ray.init`."""
    if ray.is_initialized():
        raise SightwordError("this process is already connected to Ray")
    with ExitStack() as stack:
        stack.enter_context(patch.dict(os.environ, RAY_USAGE_STATS_ENABLED="0"))
        if address == LOCAL:
            settings = _confine(stack) | settings
        stack.callback(ray.shutdown)
        try:
            ray.init(address, **{"logging_level": logging.ERROR, **settings})
        except (ConnectionError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
            raise SightwordError(f"cannot use Ray at {address}: {error}") from error
        yield


def _confine(stack: ExitStack) -> dict[str, Any]:
    """If a later Ray renames what is patched here, this fails before anything has started."""
    # Ray's one-machine mode. Otherwise it listens on every interface, even when given 127.0.0.1,
    # and finds its own address by the route to a public DNS server. It reads the variable on
    # import, which is too late for this process but not for those that it starts.
    os.environ[ray_constants.ENABLE_RAY_CLUSTERS_ENV_VAR] = "0"
    stack.enter_context(patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False))
    # With the dashboard and usage reporting off, this server has one job left, and no setting
    # stops it: to ask three clouds' metadata addresses which of them we are on.
    stack.enter_context(patch.object(node.Node, "start_api_server"))
    return {
        "include_dashboard": False,
        "num_cpus": cores(),
        "num_gpus": 0,
        "resources": {"TPU": 0},  # or it asks Google's metadata server about any that it finds
    }
