"""What every node shares: parameters, messages and heartbeats."""

from opaque_ros.nodes.shell.node import (
    BEAT,
    DIAGNOSTICS,
    LATCHED,
    JsonNode,
    NotReady,
    RigNode,
    T,
    serve,
)

__all__ = ["BEAT", "DIAGNOSTICS", "LATCHED", "JsonNode", "NotReady", "RigNode", "T", "serve"]
