"""`--cut` and `--trim` at the command and in Python: what goes, and that all else stays."""

import json
import re

import pytest
from click.testing import CliRunner

import purify
from purify.cli.main import cli
from purify.pipelines.core.cuts import Cut, bytes_without, chunks_without
from tests.trimming import ads

NOVEL = "".join(f"{line}\n" for line in ["第一章 雨", *ads.CHINESE_STORY] * 9)
GLUED = NOVEL.replace("冷茶。", "冷茶。（墨香小说网 www.moxiang.la）")


def clean(*arguments):
    done = CliRunner().invoke(cli, ["clean", *map(str, arguments)], catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done


def marked(text, **options):
    """With ⟦ and ⟧ around what was cut."""
    result = purify.clean(text, judge="rules", **options)
    lines = result.lines.copy()
    for number, start, end in reversed(result.cuts):
        line = lines[number - 1]
        lines[number - 1] = f"{line[:start]}⟦{line[start:end]}⟧{line[end:]}"
    assert re.sub("⟦.*?⟧", "", "".join(lines)) == result.text
    return "".join(lines)


def assert_trims(lines):
    wanted = "\n".join(lines)
    assert marked(re.sub("[⟦⟧]", "", wanted), trim=True).split("\n") == lines


@pytest.mark.parametrize(
    ("story", "lines"),
    [(ads.CHINESE_STORY, ads.CHINESE), (ads.ENGLISH_STORY, ads.ENGLISH), ([], ads.NO_STORY)],
)
def test_trim_cuts_the_ad_and_no_more(story, lines):
    for line in lines:
        assert_trims([line, *story])


def test_the_copies_of_an_ad_show_its_unknown_words():
    endings = ["他走了。", "她笑道：“好。”", "那雨却停了！", "灯还亮着。", "他便睡下。"]
    assert_trims([f"{each}⟦青灯黄卷伴君眠www.moxiang.la夜夜不打烊⟧" for each in endings])
    assert_trims([f"第{n}夜，她便关了那扇门。⟦www.moxiang.la⟧" for n in "一二三四五"])


def test_a_slipped_phrase_goes_and_a_catchphrase_stays():
    paragraphs = [f"{a}{b}" for a in ads.CHINESE_STORY[:4] for b in ads.CHINESE_STORY[:4]]
    assert_trims([f"{each}⟦墨香阁⟧" for each in paragraphs])
    assert_trims([f"{each}阿弥陀佛！" for each in paragraphs])
    assert_trims([f"诸葛先生说道：{each}" for each in paragraphs])
    assert_trims([f"{each}【叮！恭喜宿主获得免费抽奖】" for each in paragraphs])
    assert_trims([f"{each}【恭喜您获得一本技能书】" for each in paragraphs])
    assert_trims([f"{each}⟦墨香书屋祝各位周末愉快。⟧" for each in paragraphs])
    stops = "灯雨风山水门窗茶伞桌袖路"
    assert_trims([f"他望着那{each}⟦长夜行舟⟧。她却不语。" for each in stops])
    assert_trims([f"{each}前，她便微微一笑。" for each in stops])
    pairs = ["门边", "袖子", "来晚", "说道", "桌上", "冷茶", "答话", "窗外"]
    inside = [re.sub(f"(?<={a})(?={b})", "⟦奇墨轩⟧", "".join(paragraphs[1:4])) for a, b in pairs]
    assert_trims([*inside, *paragraphs[::4]])


def test_a_novel_on_one_line_is_trimmed_too():
    glued, story = (text.replace("\n", "") * 10 for text in (GLUED, NOVEL))
    assert purify.clean(glued, judge="rules", trim=True).text == story


def test_cut_takes_every_match_and_keep_outranks_it():
    text = "a[1] b[2][3]\r\n\r\n [4] \r\n\r\nSee [5]\r\n"
    result = purify.clean(text, judge="rules", cut=[r"\[\d\]", "x*"], keep="^See")
    assert result.text == "a b\r\n\r\nSee [5]\r\n"
    assert (result.deleted, result.cuts) == ([3, 4], [(1, 1, 4), (1, 6, 12)])


def test_markdown_loses_the_same_text():
    page = "<ul><li>a <b>bold AD</b>AD <a href='/x'>AD</a> end</ul>"
    page += "<table><tr><td>AD<td>b<tr><td>c<td>d"
    result = purify.clean(page, html=True, markdown=True, judge="rules", cut=" ?AD")
    assert result.text.splitlines()[0] == "- a **bold** end"
    assert "AD" not in result.text
    assert "|  | b |" in result.text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gb18030", "utf-16"])
def test_a_long_file_keeps_its_encoding_and_agrees_with_python(encoding, tmp_path):
    times = 600_000 // len(GLUED.encode())
    (path := tmp_path / "a.txt").write_bytes((GLUED * times).encode(encoding))
    done = clean(path, "--judge=rules", "--cut=（.*?）")
    assert done.stdout_bytes == (NOVEL * times).encode(encoding)
    assert f"{36 * times:,} pieces of text cut" in done.stderr
    result = purify.clean(GLUED * times, judge="rules", cut="（.*?）")
    assert (result.text, result.cuts[-1][0]) == (NOVEL * times, len(result.lines) - 1)


def test_bytes_and_chunks_are_cut_at_the_same_characters():
    cuts = [Cut(1, 1, 3, "rule")]
    assert bytes_without(b"\xe4ab\xffc", "utf-8", cuts) == b"\xe4\xffc"
    assert bytes_without(b"\xa2\xccab\xa4\x51", "big5", cuts) == b"\xa2\xcc\xa4\x51"  # 十 twice
    chunks = chunks_without(["ab", "cd\nef", "gh"], "\n", [*cuts, Cut(2, 1, 3, "rule")])
    assert "".join(chunks) == "ad\neh"


def test_cuts_are_shown_and_suggested(tmp_path):
    (path := tmp_path / "a.txt").write_text(GLUED)
    assert "1 text has ads inside its lines" in clean(path).stderr
    done = clean(path, "--trim", "--diff", "--report", tmp_path / "report.html")
    assert (
        "~      4 trim     那盏灯却还亮着，照着桌上半碗冷茶。[-（墨香小说网 www.moxiang.la）-]"
        in done.stdout
    )
    assert "ads inside" not in done.stderr
    assert (
        "冷茶。<del>（墨香小说网 www.moxiang.la）</del>" in (tmp_path / "report.html").read_text()
    )
    record = json.loads(clean(path, "--trim", "--annotate", "--output-format=jsonl").stdout)
    assert record["text"] == NOVEL
    assert record["purify"]["cuts"][0] == {"line": 4, "start": 17, "end": 39, "by": "trim"}
    path.write_text(NOVEL)
    assert "ads inside" not in clean(path).stderr


def test_a_cut_cannot_uncover_a_formula(tmp_path):
    (path := tmp_path / "a.csv").write_text("text\n-x=A1\n")
    assert clean(path, "--judge=rules", "--cut=-x").stdout == "text\n'=A1\n"
