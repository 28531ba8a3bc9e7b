"""`@exported` marks a method, and inside `fast_path` it runs in ONNX Runtime."""

import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any, NamedTuple, cast, get_type_hints

import torch
from torch import Tensor, nn

from studio.core.cache import Cache
from studio.runtime.onnx.call import MethodCall
from studio.runtime.onnx.graph_files import graph_of
from studio.runtime.threads import torch_threads
from studio.runtime.trees import as_float32, map_tensors

_SESSIONS: "weakref.WeakKeyDictionary[nn.Module, Cache]" = weakref.WeakKeyDictionary()


class _FastPath(NamedTuple):
    threads: int
    notes: list[str]


_FAST_PATH: ContextVar[_FastPath | None] = ContextVar("fast path", default=None)
_RECORDED: ContextVar[list[MethodCall] | None] = ContextVar("recorded calls", default=None)


def exported[Method: Callable[..., Any]](method: Method) -> Method:
    """Marks a method as a pure function of real tensors, which takes the same path whatever their sizes.

    It is annotated to return a tensor or a tuple of them, which may be a named one.
    """

    @wraps(method)
    def either(network: nn.Module, *arguments: Any) -> Any:
        path = _FAST_PATH.get()
        if path is None:
            return method(network, *arguments)
        return _run(MethodCall(network, method.__name__, map_tensors(as_float32, arguments)), path)

    return cast(Method, either)


@contextmanager
def fast_path(wanted: bool) -> Iterator[list[str]]:
    """In here the calling thread's exported methods run in ONNX Runtime. The list gets a note if one could not.

    What is left to torch is too small to share out, so the other cores are ONNX Runtime's alone.
    """
    path = _FastPath(torch.get_num_threads(), [])
    before = _FAST_PATH.set(path if wanted else None)
    try:
        with torch_threads(1 if wanted else path.threads):
            yield path.notes
    finally:
        _FAST_PATH.reset(before)


@contextmanager
def recorded_calls() -> Iterator[list[MethodCall]]:
    """In here the calls that would need a graph are listed instead, and torch runs them."""
    calls: list[MethodCall] = []
    before = _RECORDED.set(calls)
    try:
        yield calls
    finally:
        _RECORDED.reset(before)


def _run(call: MethodCall, path: _FastPath) -> Any:
    if (recorded := _RECORDED.get()) is not None:
        recorded.append(call)
        return call.in_torch()
    tensors = call.tensors
    sessions = _SESSIONS.get(call.network) or _SESSIONS.setdefault(call.network, Cache())
    session = sessions.get((call.method, *map(len, tensors)), lambda: _open(call, path.threads))
    if isinstance(session, str):
        if session not in path.notes:
            path.notes.append(session)
        return call.in_torch()
    return session(tensors)


def _open(call: MethodCall, threads: int) -> Callable[[list[Tensor]], Any] | str:
    """The method in ONNX Runtime, or a note on why that cannot be."""
    try:
        with fast_path(False):
            session = graph_of(call).open(call.network, threads)
        returned = get_type_hints(call.function)["return"]
    except Exception as error:  # the exporter and the runtime each fail in many ways
        return f"ONNX Runtime could not take this model ({type(error).__name__}), so torch runs it, more slowly."
    if returned is Tensor:
        return lambda tensors: session(tensors)[0]
    as_tuple = getattr(returned, "_make", tuple)
    return lambda tensors: as_tuple(session(tensors))
