"""Finds the public interface in the code. `scripts/reference` writes it out, and tests pin it."""

import importlib
import inspect
import re
from pathlib import Path

import click

import purify
from purify.cli.main import cli
from purify.cli.options.client import url_option
from purify.cli.options.flags import flags_of, limit_options, llm_options, run_options, with_flags
from purify.pipelines.options.judge import JudgeOptions
from purify.workers.api.app import make_app
from purify.workers.settings import FromEnvironment

ROOT = Path(__file__).parents[2]
REFERENCE = ROOT / "docs/reference.md"
PINNED = Path(__file__).with_name("interface.txt")

# Those that no settings class declares.
VARIABLES = {
    "PURIFY_HOME": "For verdicts, downloads and the data of `purify up`. Default: `~/.purify`.",
    "PURIFY_URL": "The service, for the client. Default: that of `purify up`.",
    "PURIFY_API_KEY": "The client's key; for `purify up` and `purify migrate`, the first key.",
    "OPENAI_API_KEY": "The LLM's key.",
    "PURIFY_TOKENIZER": "How tokens are counted: see [llm.md](llm.md).",
    "PURIFY_VOCABULARY_URL": "Where the tokenizer's vocabulary is fetched from.",
    "PURIFY_FLOWER_PASSWORD": "The password of Flower's user `purify`.",
    "PURIFY_CONDA_CHANNEL": "A mirror of conda-forge, for `purify up`.",
}


def commands(group=cli, name="purify"):
    context = click.Context(group)
    for word in group.list_commands(context):
        command = group.get_command(context, word)
        if isinstance(command, click.Group):
            yield from commands(command, f"{name} {word}")
        else:
            yield f"{name} {word}", command


def options(command):
    return [each for each in command.params if isinstance(each, click.Option) and not each.hidden]


def openapi():
    return make_app(service=None).openapi()


def settings():
    for path in ROOT.glob("workers/*/settings.py"):
        importlib.import_module(f"purify.workers.{path.parent.name}.settings")
    for group in sorted(FromEnvironment.__subclasses__(), key=lambda group: group.__name__):
        for name, variable in group.variables().items():
            yield variable, group.model_fields[name]


def interface():
    """One line for each thing that a program may rely on."""
    for name in purify.__all__:
        yield from _python(f"purify.{name}", getattr(purify, name))
    for name, command in commands():
        yield name
        for option in options(command):
            yield from (f"{name} {flag}" for flag in [*option.opts, *option.secondary_opts])
            if option.envvar:
                yield f"${option.envvar}"
    yield from (f"${variable}" for variable in [*VARIABLES, *dict(settings())])
    document = openapi()
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            route = f"{method.upper()} {path}"
            yield route
            for parameter in operation.get("parameters", []):
                if parameter["in"] != "path":
                    yield f"{route} ?{parameter['name']}"
            bodies = {"<": operation.get("requestBody"), ">": operation["responses"].get("200")}
            for way, body in bodies.items():
                for content in (body or {}).get("content", {}).values():
                    fields = _fields(content.get("schema", {}), document["components"]["schemas"])
                    yield from (f"{route} {way} {field}" for field in fields)


def _fields(schema, schemas):
    if "$ref" in schema:
        return _fields(schemas[schema["$ref"].rpartition("/")[2]], schemas)
    either = [field for each in schema.get("anyOf", []) for field in _fields(each, schemas)]
    return [*either, *schema.get("properties", {})]


def _python(name, thing):
    yield name
    if inspect.isfunction(thing):
        for place, parameter in enumerate(inspect.signature(thing).parameters.values()):
            if parameter.name != "self":
                by_place = parameter.kind is parameter.POSITIONAL_OR_KEYWORD
                yield f"{name}({f'{place}: ' if by_place else ''}{parameter.name})"
    else:
        yield from (f"{name}.{field}" for field in getattr(thing, "__dataclass_fields__", ()))
        for member, value in vars(thing).items():
            if inspect.isfunction(value) and (member == "__init__" or member[0] != "_"):
                yield from _python(f"{name}.{member}", value)


def shared_flags():
    """The flags that several commands take, by the heading under which each is listed once."""
    judging = with_flags(flags_of(JudgeOptions))
    adders = {
        "Judging": judging,
        "Reading and writing": run_options,
        "Limits": limit_options,
        "The LLM": llm_options,
        "Finding the service": url_option,
    }
    groups, listed = {}, set()
    for heading, add in adders.items():
        found = options(click.command("shared")(add(lambda: None)))
        groups[heading] = {each.name: each for each in found if each.name not in listed}
        listed.update(groups[heading])
    return groups


def reference():
    groups = shared_flags()
    page = ["# Reference", "`scripts/reference` writes this page from the code.", "## Commands"]
    for name, command in commands():
        context = click.Context(command, info_name=name)
        own, links = {option.name: option for option in options(command)}, []
        for heading, group in groups.items():
            if group.keys() <= own.keys():
                own = {key: option for key, option in own.items() if key not in group}
                links.append(f"[{heading}](#{heading.lower().replace(' ', '-')})")
        usage = " ".join([name, *command.collect_usage_pieces(context)[1:]])
        page += [f"### `{usage}`", _one_line(command.help)]
        page += [_flags(own.values(), context)] if own else []
        page += [f"More flags: {', '.join(links)}."] if links else []
    page.append("## Shared flags")
    for heading, group in groups.items():
        page += [f"### {heading}", _flags(group.values(), click.Context(cli))]

    rows = list(VARIABLES.items())
    for variable, field in settings():
        default = field.default if isinstance(field.default, str | int | float) else None
        shown = f"{default:,}" if isinstance(default, int) else default
        rows.append((variable, field.description + (f" Default: `{shown}`." if default else "")))
    page += ["## Settings", _list(rows)]

    routes = [
        (f"{method.upper()} {path}", operation.get("description"))
        for path, methods in sorted(openapi()["paths"].items())
        for method, operation in methods.items()
    ]
    page += ["## Routes", "`/openapi.json` has each route's fields.", _list(routes)]
    return "\n\n".join(page) + "\n"


def _flags(listed, context):
    records = (option.get_help_record(context) for option in listed)
    return _list((flag, meaning.replace("env var: ", "$")) for flag, meaning in records)


def _list(rows):
    return "\n".join(f"- `{name}` {_one_line(meaning)}".rstrip() for name, meaning in rows)


def _one_line(text):
    return re.sub(r"[\s\x08]+", " ", text or "").strip()


if __name__ == "__main__":
    REFERENCE.write_text(reference())
    PINNED.write_text("".join(f"{line}\n" for line in sorted(set(interface()))))
