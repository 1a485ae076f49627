"""A made-up manual, with index pages."""

from random import Random

from tests.support.corpora import page

_TOPICS = ["Anchors", "Buoys", "Charts", "Currents", "Knots", "Lights", "Radio", "Sails", "Tides"]


def content(number):
    """Every fifth page is an index: a list of links, which looks like a menu."""
    random, story = Random(number), page(f"manual-{number}", 4).split("\n")[7:11]
    words = ("map", "log", "key", "faq", "tips", "rules")
    links = [f"{random.choice(_TOPICS)} {word}{number}" for word in words]
    return [f"{_TOPICS[number % 9]} part {number}", *(story if number % 5 else links)]


def manual_page(number, name="Harbour"):
    title, *lines = content(number)
    listed = "".join(f"<li><a href=p{n}.html>{link}</a>" for n, link in enumerate(lines))
    menu = "".join(f"<li><a href=/{topic}>{name} {topic}</a>" for topic in _TOPICS)
    body = f"<h1>{title}</h1>" + (f"<p>{'<p>'.join(lines)}" if number % 5 else f"<ul>{listed}</ul>")
    return (
        f"<!doctype html><title>{title}</title>"
        f"<nav class=menu><a href=/>Home</a><ul>{menu}</ul></nav>"
        f"<div class=bar><a href=a>Prev</a> <a href=b>Up</a> <a href=c>Next</a></div>"
        f"<div class=sect>{body}</div><div class=sidebar><a href=/s>Search</a></div>"
        f"<footer class=footer><p>© 2026 The {name} Trust. All rights reserved.</footer>"
    )


def bare_page(number):
    """As Texinfo writes them: no menu but a pager, whose words differ on every page."""
    title, *lines = content(5 * number + 1)
    links = (
        f"<a href={x}.html>Functions and Variables for {content(number + x)[0]}</a>" for x in (1, 2)
    )
    usual = "[<a href=c>Contents</a>][<a href=i>Index</a>]"
    pager = "<div class=header><p>Next: {}, Previous: {} {}</div>".format(*links, usual)
    return f"{pager}<h3>{title}</h3><p>{'<p>'.join(lines)}<hr>{pager}"


def wanted(number):
    return "".join(f"{line}\n" for line in content(number))


def manual_records(count=12, host="harbour.test"):
    return [{"url": f"https://{host}/{n}.html", "html": manual_page(n)} for n in range(count)]
