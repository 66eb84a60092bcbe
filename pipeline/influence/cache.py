"""Results that are kept for as long as their state, which never changes, is in use."""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast
from weakref import WeakKeyDictionary

#: How many results one function keeps for one state.
KEPT = 16


def per_state[Function: Callable[..., Any]](function: Function) -> Function:
    """Cache a function of a state or terrain, and hashable values. No result may refer to it."""
    caches: WeakKeyDictionary[Any, dict[Any, Any]] = WeakKeyDictionary()

    @wraps(function)
    def cached(state: Any, *key: Any) -> Any:
        cache = caches.get(state, {})
        if key not in cache:
            # A new dictionary, so that other threads can go on reading the old one.
            cache = caches[state] = dict([*cache.items(), (key, function(state, *key))][-KEPT:])
        return cache[key]

    return cast(Function, cached)
