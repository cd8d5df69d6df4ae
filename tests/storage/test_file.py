import io
import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from saved_models import SAVED
from small_corpora import corpus_of
from variants import saved_bytes

import topickin
from topickin.data.corpus import Corpus, ItemTable
from topickin.data.id_map import IdMap
from topickin.storage.archive import FORMAT_VERSION, read_archive, write_archive

labels = st.text(st.characters(codec="utf-8", exclude_characters="\0"), min_size=1, max_size=6)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("files")


@pytest.fixture(scope="module")
def model(inputs):
    return topickin.train(inputs / "clean.tsv", items=inputs / "names.csv", topics=2, sweeps=10, chains=1)


@pytest.fixture(scope="module")
def stored(model, folder):
    return saved_bytes(model, folder)


@given(st.dictionaries(labels, st.lists(labels, max_size=5), max_size=5), st.binary(), st.data())
def test_any_corpus_comes_back_as_it_went_in(folder, documents, table, data):
    corpus = corpus_of(documents, items=ItemTable(IdMap.of(documents), None, table), time_format="date")
    values, times = (
        data.draw(st.none() | arrays(dtype, len(corpus.words), elements={"allow_nan": False}))
        for dtype in ("f4", "f8")
    )
    corpus = replace(corpus, values=values, times=times)
    write_archive(folder / "corpus", corpus)
    for name, found in vars(read_archive(folder / "corpus", Corpus)).items():
        if isinstance(found, np.ndarray):
            np.testing.assert_array_equal(found, getattr(corpus, name), strict=True)
        else:
            assert found == getattr(corpus, name)


@given(
    st.lists(
        st.lists(st.text("ab7枪é", min_size=1, max_size=2), min_size=1, max_size=5), min_size=1, max_size=5
    ),
    st.data(),
)
def test_any_model_comes_back_as_it_went_in(folder, documents, data):
    topics, seed = data.draw(st.integers(1, 9)), data.draw(st.integers(0, 2**63 - 1))
    model = topickin.train(documents, topics=topics, seed=seed, sweeps=2, chains=1)
    written = saved_bytes(model, folder)
    loaded = topickin.load(folder / "saved.tk")
    assert loaded.mixtures().equals(model.mixtures())
    assert saved_bytes(loaded, folder) == written


def test_an_altered_byte_is_refused_or_harmless(stored, folder):
    refused = 0
    for position in (positions := range(0, len(stored), 61)):
        altered = bytearray(stored)
        altered[position] ^= 0x14
        (folder / "altered.tk").write_bytes(altered)
        try:
            model = topickin.load(folder / "altered.tk")
        except topickin.ModelFileError:
            refused += 1
        else:  # a field of the ZIP format that nobody reads, such as a date
            assert saved_bytes(model, folder) == stored
    assert refused > len(positions) / 2


@pytest.mark.parametrize("share", [0, 0.01, 0.5, 0.9999])
def test_a_truncated_file_is_refused(stored, tmp_path, share):
    (tmp_path / "cut.tk").write_bytes(stored[: int(share * len(stored))])
    with pytest.raises(topickin.ModelFileError, match=r"cut\.tk is damaged"):
        topickin.load(tmp_path / "cut.tk")


def test_a_newer_file_asks_for_an_upgrade(tmp_path):
    with zipfile.ZipFile(tmp_path / "new.tk", "w") as archive:
        archive.writestr("topickin.json", json.dumps({"version": FORMAT_VERSION + 1}))
    with pytest.raises(topickin.ModelFileError, match=r"newer topickin.*Upgrade"):
        topickin.load(tmp_path / "new.tk")


def test_what_is_no_model_is_named(inputs):
    for path in (inputs / "clean.tsv", inputs / "absent.tk", inputs):
        with pytest.raises(topickin.ModelFileError, match=path.name):
            topickin.load(path)


def repacked(stored, path, change):
    """The file as a ZIP tool would write it anew, with `change(name, bytes)` applied to each member."""
    with (
        zipfile.ZipFile(io.BytesIO(stored)) as source,
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as target,
    ):
        for name in source.namelist():
            target.writestr(name, change(name, source.read(name)))
    return path


def test_a_repacked_file_opens(stored, tmp_path):
    assert (
        saved_bytes(topickin.load(repacked(stored, tmp_path / "m.tk", lambda _, part: part)), tmp_path)
        == stored
    )


@pytest.mark.parametrize(
    ("member", "change", "cause"),
    [
        (
            "words.npy",
            lambda part: part[:-4] + b"\xff\xff\xff\x7f",
            "changed",
        ),  # a kernel would read far away
        ("documents", lambda part: part + b"extra\0", "changed"),
        ("topickin.json", lambda part: part.replace(b'"width":2', b'"width":1'), "changed"),
        ("topickin.json", lambda part: b"[" * 10_000, "damaged"),
        ("documents", lambda part: bytes(10**7), "unpack"),
    ],
)
def test_parts_that_do_not_belong_together_are_refused(stored, tmp_path, member, change, cause):
    path = repacked(
        stored, tmp_path / "m.tk", lambda name, part: change(part) if name.endswith(member) else part
    )
    with pytest.raises(topickin.ModelFileError, match=cause):
        topickin.load(path)


def test_an_array_of_python_objects_is_never_unpickled(tmp_path):
    np.save(pickled := io.BytesIO(), np.array([None]))
    unsealed = (SAVED / "v1-imported.tk").read_bytes()
    path = repacked(
        unsealed, tmp_path / "m.tk", lambda name, part: pickled.getvalue() if ".npy" in name else part
    )
    with pytest.raises(topickin.ModelFileError, match="allow_pickle"):
        topickin.load(path)


@pytest.mark.parametrize(
    ("fault", "raised"),
    [
        (OSError(28, "No space left on device"), topickin.OutputError),
        (KeyboardInterrupt(), KeyboardInterrupt),
    ],
)
def test_a_failed_save_leaves_the_old_file(model, tmp_path, monkeypatch, fault, raised):
    def fail(*_, **__):
        raise fault

    path = tmp_path / "model.tk"
    path.write_bytes(b"yesterday")
    monkeypatch.setattr(np.lib.format, "write_array_header_1_0", fail)
    with pytest.raises(raised):
        model.save(path, force=True)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == b"yesterday"


def test_a_model_that_holds_a_nan_is_not_saved(model, tmp_path):
    trained = model.view.trained
    counts = trained.item_sample.with_values(trained.item_sample.values * np.nan)
    for faulty in ({"item_sample": counts}, {"record": replace(trained.record, curve=((1, np.nan),))}):
        with pytest.raises(topickin.OutputError, match=f"NaN, in {next(iter(faulty))}"):
            topickin.Model(replace(trained, **faulty)).save(tmp_path / "m.tk")
    assert not list(tmp_path.iterdir())
