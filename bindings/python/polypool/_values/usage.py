"""Which globals a function or class may use when it runs."""

import dis
import functools
import re
import types

# In place of names that are only known at run time.
ANY_CLASS = "<any class>"
ANY_DEFINITION = "<any function, class, module or constant>"

_GLOBAL_ACCESS = {"LOAD_GLOBAL", "STORE_GLOBAL", "DELETE_GLOBAL", "LOAD_NAME"}
# Code that mentions all the names on the left looks things up by their names.
_LOOKUPS = [
    ({"globals"}, ANY_DEFINITION),
    ({"sys", "modules", "__name__"}, ANY_DEFINITION),
    ({"__subclasses__"}, ANY_CLASS),
    ({"pickle", "load"}, ANY_CLASS),
    ({"pickle", "loads"}, ANY_CLASS),
]
_FIRST_NAME = re.compile(r"(?<![\w.])[^\W\d]\w*")


@functools.lru_cache(maxsize=4096)
def of_code(code: types.CodeType) -> frozenset[str]:
    own = {op.argval for op in dis.get_instructions(code) if op.opname in _GLOBAL_ACCESS}
    if "eval" in own:
        own.add(ANY_DEFINITION)
    own.update(wanted for signs, wanted in _LOOKUPS if signs.issubset(code.co_names))
    inner = [of_code(part) for part in code.co_consts if isinstance(part, types.CodeType)]
    return frozenset(own).union(*inner)


def of_annotations(annotations: object) -> set[str]:
    """Those that are text, which `typing.get_type_hints` evaluates."""
    texts = annotations.values() if isinstance(annotations, dict) else ()
    return {name for text in texts if isinstance(text, str) for name in _FIRST_NAME.findall(text)}
