"""The commands. They parse, call the API and print; nothing else in the package prints."""


def main() -> None:
    """The `topickin` program. Commands import their work when they run, which keeps the start quick."""
    import gc

    gc.set_threshold(100_000)  # importing makes objects by the hundred thousand, and hardly any garbage
    from topickin.cli.app import app
    from topickin.cli.guard import exit_now, use_utf8

    use_utf8()
    try:
        app(prog_name="topickin", windows_expand_args=False)
    except SystemExit as ending:
        exit_now(int(ending.code or 0))
