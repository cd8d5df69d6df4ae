import _thread
import threading

import pytest
from variants import saved_bytes, train, trained

import topickin
from topickin.training import checkpoints


@pytest.fixture
def stop_at(tmp_path, monkeypatch):
    """Leaves a checkpoint of the given sweep beside the path that it returns."""

    def run(sweep, **options):
        def interrupt(step):
            if (step.stage, step.sweeps_done) == ("Sampling", sweep):
                raise KeyboardInterrupt

        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(checkpoints, "_FIRST_PAUSE", 0)
            patch.setattr(checkpoints, "_PAUSE_PER_WRITE", 0)
            train("log", output=tmp_path / "model.tk", progress=interrupt, **options)
        return tmp_path / "model.tk"

    return run


def test_ctrl_c_writes_a_checkpoint(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(checkpoints, "_FIRST_PAUSE", 1e6)
    workers, caught = [], threading.Event()

    def press_ctrl_c(step):
        if (step.stage, step.sweeps_done) == ("Sampling", 5):
            workers.append(threading.current_thread())
            _thread.interrupt_main()
            caught.wait(60)

    with pytest.raises(KeyboardInterrupt):
        train("log", output=tmp_path / "model.tk", progress=press_ctrl_c)
    caught.set()
    workers[0].join(60)
    resumed = train("log", output=tmp_path / "model.tk", resume=True)
    assert "Resuming from sweep 6 " in caplog.text
    assert saved_bytes(resumed, tmp_path) == saved_bytes(trained("log"), tmp_path)


def test_resuming_keeps_what_was_chosen_from_the_data(stop_at, tmp_path):
    open_choices = {"topics": None, "sweeps": None, "chains": None}
    resumed = train("log", output=stop_at(105, **open_choices), resume=True, **open_choices)
    assert saved_bytes(resumed, tmp_path) == saved_bytes(train("log", **open_choices), tmp_path)


def test_a_checkpoint_of_another_run_is_refused_or_replaced(stop_at, tmp_path):
    output = stop_at(3, seed=9)
    with pytest.raises(topickin.ModelFileError, match="other data or options"):
        train("log", output=output, resume=True)
    assert saved_bytes(train("log", output=output), tmp_path) == saved_bytes(trained("log"), tmp_path)


def test_a_checkpoint_holds_no_ids_and_is_no_model(stop_at):
    checkpoint = stop_at(3).with_suffix(".tk.checkpoint")
    assert b"person-" not in checkpoint.read_bytes()
    with pytest.raises(topickin.ModelFileError, match="checkpoint"):
        topickin.load(checkpoint)


def test_resume_without_a_checkpoint_says_so(tmp_path, caplog):
    train("log", output=tmp_path / "model.tk", resume=True, blend=False)
    assert "no checkpoint" in caplog.text
