CAT = "The cat slept on the warm windowsill all afternoon, and woke only when it was fed.\n"
HARBOUR = "Fishing boats returned to the harbour before the storm, and unloaded their catch.\n"
BANK = "中央银行周二宣布上调利率，以抑制持续了大半年的通货膨胀，股市随即下跌。\n"
FLU = "今年冬天流感来得比往年更早，医生建议老人和儿童尽快到社区医院接种疫苗。\n"


def chronicle(lines, word="village"):
    """Prose in which each line has a word of its own: `marker7` is on line 7."""
    return "".join(
        f"In that year the {word} council met again, and agreed to repair marker{number} "
        "before the first snow fell on the old road.\n"
        for number in range(1, lines + 1)
    )
