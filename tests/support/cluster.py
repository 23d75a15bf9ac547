"""A real two-node Ray cluster that talks to nothing but this machine."""

import contextlib
import os
import shutil
import tempfile
from unittest import mock

ENVIRONMENT = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # Without this, Ray swaps 127.0.0.1 for the address that routes to a public DNS server.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_AUTH_MODE": "disabled",
    "RAY_worker_niceness": "0",  # Ray's usual 15 starves its workers on a busy machine.
    "OMP_NUM_THREADS": "1",
}
NODE = {"node_ip_address": "127.0.0.1", "num_cpus": 1, "object_store_memory": 80 * 2**20}


@contextlib.contextmanager
def two_nodes():
    """The second node claims a GPU. Both run as this user, so they share every folder."""
    home = tempfile.mkdtemp(prefix="ray", dir="/tmp")  # A socket's path must be short.
    with mock.patch.dict(os.environ, ENVIRONMENT | {"RAY_TMPDIR": home}):
        from ray._private import ray_constants
        from ray._private.node import Node
        from ray.cluster_utils import Cluster

        ray_constants.ENABLE_RAY_CLUSTER = False  # In case Ray was imported before its variable was set.
        cluster = Cluster(enable_token_auth=False)
        try:
            # Even with the dashboard and usage statistics off, that process asks cloud metadata servers.
            with mock.patch.object(Node, "start_api_server"):
                cluster.add_node(**NODE, include_dashboard=False, no_monitor=True)
            cluster.add_node(**NODE, num_gpus=1)
            cluster.home = home
            yield cluster
        finally:
            cluster.shutdown()
            shutil.rmtree(home, ignore_errors=True)
