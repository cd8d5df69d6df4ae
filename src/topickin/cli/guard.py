"""What surrounds every command: UTF-8 streams, notes and errors on standard error, and the exit status."""

import io
import logging
import os
import sys
from collections.abc import Callable, Container
from contextlib import suppress
from typing import NoReturn

from topickin.cli.flags import with_flags
from topickin.errors import TopickinError
from topickin.notes import logger

INTERRUPTED = 130

_UNPRINTABLE = {
    code: " " if chr(code).isspace() else "\N{REPLACEMENT CHARACTER}"
    for code in (*range(0x20), *range(0x7F, 0xA0), *range(0x2028, 0x202F), *range(0x2066, 0x206A))
}


def run_guarded(main: Callable[[], None], flags: Container[str]) -> None:
    """Run a command. Return if it succeeds; else say why in a few lines and exit with the right status.

    On Ctrl-C, notes added to the `KeyboardInterrupt` are shown. Messages name the program's `flags`.
    """
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # we thread ourselves; its pool only slows the start
    os.environ.setdefault("_RJEM_MALLOC_CONF", "dirty_decay_ms:0,muzzy_decay_ms:0")  # Polars frees at once
    use_utf8()
    handler = _Notes(flags)
    logger.addHandler(handler)
    try:
        main()
        sys.stdout.flush()
    except KeyboardInterrupt as interrupt:
        tell(" ".join(["Stopped.", *getattr(interrupt, "__notes__", ())]))
        exit_now(INTERRUPTED)
    except BrokenPipeError:  # the reader has all that it wants, as after `| head`
        _discard_output()
    except TopickinError as error:
        _fail(with_flags(str(error), flags), error.exit_status)
    except MemoryError:
        _fail("Out of memory. Lower -k, --chains or -n, or drop rare words with --min-docs or --min-users.")
    except UnicodeEncodeError:
        _fail("An argument is not UTF-8 text. Set the terminal's encoding to UTF-8.", 2)
    except OSError as error:
        _fail(f"{error.filename or 'Cannot write the output'}: {error.strerror or error}.")
    finally:
        logger.removeHandler(handler)


def use_utf8() -> None:
    """Whatever the locale, and with LF line ends on every system."""
    if isinstance(getattr(sys.stdout, "buffer", None), io.FileIO) and sys.stdout is sys.__stdout__:
        # With PYTHONUNBUFFERED, a write that a full disk cuts short would raise nothing.
        sys.stdout = open(1, "w", buffering=1, closefd=False)  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")


def tell(message: str) -> None:
    """Write to standard error. A closed one stops nothing."""
    with suppress(OSError):
        print("\n".join(map(printable, message.split("\n"))), file=sys.stderr, flush=True)


def printable(text: str) -> str:
    """One line that a terminal shows and does not obey."""
    return text.translate(_UNPRINTABLE)


def exit_now(status: int) -> NoReturn:
    """Exit without waiting for threads, or for the interpreter to free what the system frees anyway."""
    for stream in (sys.stderr,) if status == INTERRUPTED else (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    os._exit(status)


class _Notes(logging.Handler):
    def __init__(self, flags: Container[str]) -> None:
        super().__init__()
        self._flags = flags

    def emit(self, record: logging.LogRecord) -> None:
        tell(with_flags(record.getMessage(), self._flags))


def _fail(message: str, status: int = 1) -> NoReturn:
    try:
        sys.stdout.flush()
    except OSError:
        _discard_output()
    tell(f"Error: {message}")
    raise SystemExit(status)


def _discard_output() -> None:
    """Python flushes once more as it exits, which would fail again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
