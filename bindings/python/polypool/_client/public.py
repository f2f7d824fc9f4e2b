"""What the package exports of the client."""

from .._batches import Outcome
from .executor import Executor
from .futures import Future
from .pool import Pool, configure, global_pool, run
from .shares import Share

__all__ = ["Executor", "Future", "Outcome", "Pool", "Share", "configure", "global_pool", "run"]
