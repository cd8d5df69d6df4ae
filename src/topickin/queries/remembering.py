"""A cache for methods that lives and dies with the instance."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

Method = TypeVar("Method", bound=Callable[[Any, Any], Any])


def remembered(most: int) -> Callable[[Method], Method]:
    """Keep a method's results for up to `most` values of its one argument.

    `lru_cache` on a bound method makes a cycle, so a dropped model would wait for the garbage collector.
    """

    def decorate(method: Method) -> Method:
        @wraps(method)
        def call(self: Any, argument: Any) -> Any:
            results = vars(self).setdefault(f"_{method.__name__}_results", {})
            try:
                return results[argument]
            except KeyError:
                if len(results) >= most:
                    results.clear()
            return results.setdefault(argument, method(self, argument))

        return cast(Method, call)

    return decorate
