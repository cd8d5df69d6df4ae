import subprocess
import sys
from dataclasses import replace

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from topickin.text.cutting import cut_text, learn_settings, tag_settings
from topickin.text.settings import TextSettings
from topickin.text.tokeniser import tokeniser_for

PLAIN = learn_settings(pl.Series([], dtype=pl.String))
WITH_LISTS = learn_settings(
    pl.Series([""]), ["更新内容", "Tank"], ["C++", "B站", "Tower  Defense", "吃鸡", "IT"]
)
TAGS = tag_settings("|")
WITH_PHRASE = replace(PLAIN, phrases=(("game", "spa"), ("苹果", "game")))
FRAGMENTS = [
    "苹果",
    "吃鸡",
    "的",
    "Game",
    "ＳＰＡ",
    "c++",
    "<b>",
    "&amp;",
    "http://",
    "a@b.cn",
    " ",
    "|",
    "\0",
    "\n",
]
texts = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=4), max_size=10).map("".join)


def words_of(*documents):
    settings = learn_settings(pl.Series(documents))
    return [cut_text(document or "", settings) for document in documents]


def read(path):
    return pl.read_csv(path, separator="\t", quote_char=None, infer_schema=False)


def test_the_sample_texts(inputs):
    table = read(inputs / "texts.tsv")
    words = dict(zip(table["doc_id"], words_of(*table["text"]), strict=True))
    assert "枪" in words["t01"]
    assert words["t02"].count("苹果") == 2
    assert {"dota", "spa", "iphone4s"} <= set(words["t03"])
    assert words["t04"] == words["t03"]
    assert words["t05"] == words["t06"] == []
    assert words["t08"] == ["面膜", "裙子", "打折"]
    assert words["t09"] == ["新", "游戏", "上线", "详情", "欢迎", "下载"]
    assert words["t10"] == ["tank", "game", "runs", "old", "computer"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("乔布斯离我们而去了", "乔布斯 离"),
        ("苹果什么时候降价", "苹果 降价"),
        ('<p class="big">Tank<br/>war</p><!-- note --><script>if (a<b) run()</script>', "tank war"),
        (
            "fish&nbsp;&amp;&nbsp;chips &lt;b&gt;caf&eacute;&lt;/b&gt; &#33529;&#x679C;",
            "fish chips café 苹果",
        ),
        ("[url=http://example.com]tank[/url]", "tank"),
        ("访问www.example.com下载，example.org/faq，邮箱help.desk@example.co.uk客服", "访问 下载 邮箱 客服"),
        ("speed<limit while size>zero", "speed limit size zero"),
        ("2015 3.14 x 3D ５０％", "3d"),
        ("Don't touch the player's tank_gun", "touch player tank gun"),
        ("Straße CAFE\u0301 soft\u00adware हिन्दी", "strasse café software हिन्दी"),
        ("tank\udcffwar", "tank war"),
        ("天氣預報，在裡面學習", "天气预报 学习"),
        ("A股市场 C++, C# Wi-Fi (U.S.) AT&T", "a股 市场 c++ c# wi-fi u.s. at&t"),
        ("sci-fi x-ray covid-19, e.g. built-in boundary-layer", "sci-fi x-ray covid-19 built boundary layer"),
    ],
)
def test_cleaning(text, expected):
    assert cut_text(text, PLAIN) == expected.split()


def test_a_name_is_cut_alike_in_every_context():
    documents = ["用微信支付", "在抖音看视频", "微信群", "刷抖音", "加微信号", "抖音号和微信"]
    for document, words in zip(documents, words_of(*documents), strict=True):
        assert [name in words for name in ("微信", "抖音")] == [name in document for name in ("微信", "抖音")]


def test_names_in_real_descriptions(public_data):
    settings = learn_settings(read(public_data / "app-descriptions" / "apps.tsv.gz")["description"][::2])
    for word in ["微信", "抖音", "爱奇艺", "短视频", "公众号", "区块链"]:
        assert cut_text(word, settings) == [word]
    assert {"更新内容", "修复", "bug"} <= set(settings.boilerplate)


def test_the_users_lists():
    text = "更新内容：在B站学C++和IT，吃鸡 tower\ndefense, tank tower defenses"
    assert cut_text(text, WITH_LISTS) == [
        "b站",
        "学",
        "c++",
        "it",
        "吃鸡",
        "tower defense",
        "tower",
        "defenses",
    ]
    assert "吃鸡" not in cut_text(text, PLAIN)


def test_tags_stay_whole():
    assert cut_text("Free  to Play| ＲＰＧ ||1980|戰爭", TAGS) == ["free to play", "rpg", "1980", "战争"]


def test_the_settings_of_an_earlier_release_cut_as_they_did():
    assert cut_text("天氣 C++ Wi-Fi U.S. v2.0", TextSettings()) == ["天", "氣", "wi", "fi", "v2"]


@given(st.lists(texts, max_size=5), st.sampled_from([PLAIN, WITH_LISTS, TAGS, WITH_PHRASE]))
def test_a_text_is_cut_alike_alone_and_in_a_batch(documents, settings):
    tokeniser = tokeniser_for(settings)
    assert tokeniser.words(documents) == [tokeniser.words([document])[0] for document in documents]


def test_a_large_batch_is_cut_like_a_small_one(monkeypatch):
    documents = ["", "苹果\2Game  spa, c++", *FRAGMENTS]
    expected = tokeniser_for(WITH_PHRASE).words(documents)
    monkeypatch.setattr("topickin.text.tokeniser._LEAST_CHARACTERS_FOR_POLARS", 0)
    assert tokeniser_for(WITH_PHRASE).words(documents) == expected
    assert expected[:2] == [[], ["苹果", "game", "spa", "c++"]]


@given(texts)
def test_words_are_clean_and_cut_to_themselves(text):
    for word in cut_text(text, PLAIN):
        assert word not in PLAIN.stop_words
        assert cut_text(word, PLAIN) == [word]


@given(st.lists(texts, max_size=6))
def test_settings_do_not_depend_on_the_order_of_the_texts(documents):
    column = pl.Series(documents, dtype=pl.String)
    assert learn_settings(column) == learn_settings(column.reverse())


@pytest.mark.parametrize(
    "unit", ["<a ", "<script>", "<!--", "a.", "a@", "&", "\u0301\u0316", "的", "[url=", "a-", "1.", "c+"]
)
def test_a_long_run_of_one_pattern(unit):
    assert cut_text(unit * 50_000 + " 苹果 www.example.com", PLAIN)[-1] == "苹果"


def test_an_english_query_loads_neither_polars_nor_rjieba():
    code = (
        "import sys; from topickin.text.cutting import TextSettings, cut_text;"
        "print(cut_text('Café tank', TextSettings())[1], {'polars', 'rjieba'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["tank", "set()"]
