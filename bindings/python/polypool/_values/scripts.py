"""The scripts that this process has loaded as modules."""

from types import ModuleType

# Those that cloudpickle has yet to hear of. A worker may never need it, or have it.
new_modules: list[ModuleType] = []
