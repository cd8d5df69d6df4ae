import pytest

from topickin.text.word_lists import listed_words


@pytest.mark.parametrize(
    "lines",
    [
        ["云计算", "B站", "吃鸡"],
        ["云计算 5", "B站 3 nz", "吃鸡 v"],
        ["云计算\t5", "B站\tname", "吃鸡"],
        ['"云计算",5', '"B站",3', '"吃鸡",1'],
        ["云计算，B站、吃鸡"],
    ],
)
def test_each_form_of_list_gives_its_words(lines):
    assert listed_words(lines) == {"云计算", "b站", "吃鸡"}


def test_a_name_keeps_its_number():
    names = {"植物大战僵尸 2", "far cry 3", "2048"}
    assert listed_words(names) == names
