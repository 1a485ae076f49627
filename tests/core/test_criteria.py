"""Which criteria are read without a model, and what they then do."""

from pathlib import Path

import pytest
from click.testing import CliRunner

import purify
from purify.cli.main import cli
from purify.pipelines.options.criteria import read_criteria

LINES = [
    "第一章",
    "这是广告，请点击",
    "　　广告之后",
    "正文里的广告",
    "# Ad: buy",
    "Adam a.b",
    "axb Ad ",
]
TEXT = "".join(f"{line}\n" for line in LINES)

# Each with the lines that go when it is applied alone.
LITERAL = {
    "移除所有包含'广告'的行": [2, 3, 4],
    "删除含有“广告”的行。": [2, 3, 4],
    "请删掉带有「点击」字样的行": [2],
    "把包含‘广告’的行都删除": [2, 3, 4],
    "刪除包含『第一章』的行": [1],
    '去掉以"广告"开头的行': [3],
    "删除“广告”结尾的行": [4],
    "删除以#开头的行": [5],
    "删除包含“点击”、“之后”或“第一”的行": [1, 2, 3],
    "只保留包含“广告”的行": [1, 5, 6, 7],
    "仅保留以“广告”为开头的行": [1, 2, 4, 5, 6, 7],
    "删除包含“广告”的行；保留包含“正文”的行": [2, 3],
    "含有“点击”的行都删了，删除包含“第一”的行": [1, 2],
    "1. 删除包含“点击”的行\n2. 删除以“第”开头的行": [1, 2],
    "Exclude lines containing: 'buy' and remove lines starting with 'axb'": [5, 7],
    "Delete all lines containing 'Ad'": [5, 6, 7],
    'remove every line that contains the word "Ad".': [5, 7],
    "Please drop lines that contain `a.b`": [6],
    "Remove lines starting with #": [5],
    "Delete any line that begins with “Ad”": [6],
    "strip lines ending in 'Ad'": [7],
    "Remove the lines with 'buy' or '点击' in them": [2, 5],
    "Keep only lines that end with 'buy'": [1, 2, 3, 4, 6, 7],
    "Only keep lines containing 'Ad'.\nDelete lines containing 'buy'.": [1, 2, 3, 4, 5],
    "Delete lines containing 'Ad'; keep lines starting with '#'": [6, 7],
}
GENERAL = [
    "只保留正文内容",
    "请只保留正文。",
    "提取文章正文",
    "删除广告、导航和页脚，只保留正文",
    "去除无关内容",
    "只保留正文，删除广告",
    "Keep only the main content.",
    "extract the article text",
    "Remove boilerplate",
    "Remove ads, navigation and footers",
]
NEAR_MISSES = [
    "删除包含广告的行",
    "删除广告",
    "删除不包含“广告”的行",
    "不要删除包含“广告”的行",
    "删除包含“广告”的段落",
    "删除包含“广告”的行及其下一行",
    "删除包含“广告”等词的行",
    "删除包含“广告”和“点击”的行",
    "删除包含“广告”的行，除非它是标题",
    "删除类似“广告”的行",
    "删除只包含“广告”的行",
    "删除“广告”",
    "删除“广告”的行",
    "删除包含“广告”的行？",
    "只保留正文内容和评论",
    "只保留正文的第一段",
    "不保留正文",
    "删除包含“第X章”的行",
    "删除包含“广告”的行，不要删标题",
    "删除包含“*广告*”的行",
    "Delete lines containing 'Page N of M'",
    "Delete lines containing '^\\d+$'",
    "Delete lines containing 'Ad|buy'",
    "Delete lines containing the characters 'ab'",
    "Delete lines containing 'Ad' and the next",
    "Delete lines containing ads",
    "Delete lines that do not contain 'Ad'",
    "Don't delete lines containing 'Ad'",
    "Delete lines containing 'Ad' unless they are headings",
    "Delete lines containing 'Ad' and 'buy'",
    "Delete lines containing 'Ad' or similar words",
    "Delete lines containing only 'Ad'",
    "Delete lines about 'Ad'",
    "Delete the first line containing 'Ad'",
    "Delete lines containing 'Ad' in any case",
    "Remove 'Ad' from all lines",
    "Delete sentences containing 'Ad'",
    "Delete lines containing ''",
    "Delete lines containing 'Ad'. Keep the sport.",
    "Keep only lines containing 'a'. Keep only lines containing 'b'.",
    "Keep only the main content and the comments",
    "Keep only the main content in English",
]


@pytest.mark.parametrize("criteria", LITERAL)
def test_a_literal_needs_no_model(criteria):
    assert purify.clean(TEXT, criteria, only_criteria=True).deleted == LITERAL[criteria]


@pytest.mark.parametrize("criteria", GENERAL)
def test_a_restatement_is_the_general_rule(criteria):
    assert read_criteria(criteria)[:3] == ((), (), True)


@pytest.mark.parametrize("criteria", NEAR_MISSES)
def test_a_near_miss_is_not_guessed_at(criteria):
    with pytest.raises(purify.SettingsError, match="need a model"):
        purify.clean(TEXT, criteria)


def test_the_general_rule_applies_too_unless_the_criteria_stand_alone():
    page = (Path(__file__).parents[2] / "examples/article-zh.txt").read_text()
    general = purify.clean(page).deleted
    kept = next(line for line in purify.clean(page).text.splitlines() if len(line) > 30)
    criteria, number = f"删除包含'{kept[:12]}'的行", page.splitlines().index(kept) + 1
    assert general
    assert purify.clean(page, "只保留正文内容", only_criteria=True).deleted == general
    assert {*general, number} <= set(purify.clean(page, criteria).deleted)
    alone = purify.clean(page, criteria, only_criteria=True)
    assert [n for n in alone.deleted if alone.lines[n - 1].strip()] == [number]


@pytest.mark.parametrize("criteria", [None, "Remove ads and footers", "Keep lines with 'a'"])
def test_only_criteria_refuses_what_it_cannot_follow(criteria):
    with pytest.raises(purify.SettingsError, match="criteria"):
        purify.clean(TEXT, criteria, only_criteria=True)


def test_the_command_says_how_it_read_them():
    arguments = ["clean", "-", "--criteria", "移除所有包含'广告'的行", "--only-criteria"]
    done = CliRunner().invoke(cli, arguments, input="正文\n广告\n")
    assert (done.exit_code, done.stdout) == (0, "正文\n")
    assert 'the criteria mean: delete the lines that contain "广告"\n' in done.stderr
