"""The commands of `purify chat` that start with a slash."""

import os
import re
from collections.abc import Callable
from datetime import datetime
from pathlib import Path

from purify.cli.chat.talk import Talk
from purify.cli.terminal import following
from purify.client import Client
from purify.client.client import UploadTransport
from purify.client.replies import Batch, Job
from purify.pipelines.core.errors import SettingsError

HELP = """\
/upload PATH [CRITERIA]  Send a file or folder. Quote a path that has spaces.
/new                     Start a new conversation.
/list                    List the conversations.
/switch ID               Go on with one. The start of its id is enough.
/delete ID               Delete one.
/history                 Show this conversation.
/clear                   Forget its messages.
/model [NAME]            List the models, or switch to one.
/help                    Show these commands.
/quit                    Leave, as Ctrl-D does. Ctrl-C stops an answer."""

COMMAND = re.compile(r"\s*/([a-z]+)(?:\s+(.*?))?\s*")
"""A line such as `/var/log is full` is a message."""

_PATH = re.compile(r"""(?:"([^"]+)"|'([^']+)'|((?:\\.|\S)+))\s*(.*)""")
_UPLOAD_SECONDS = 10


class Commands:
    def __init__(self, talk: Talk, client: Client, transport: UploadTransport) -> None:
        self._talk, self._assistant, self._screen = talk, talk.assistant, talk.screen
        self._client, self._transport = client, transport

    def run(self, name: str, argument: str | None) -> None:
        bare: dict[str, Callable[[], None]] = {
            "new": self._new,
            "list": self._list,
            "history": self._history,
            "clear": self._clear,
            "model": self._models,
            "help": lambda: self._screen.print(HELP),
        }
        with_argument: dict[str, Callable[[str], None]] = {
            "upload": self._upload,
            "switch": self.switch,
            "delete": self._delete,
            "model": self._switch_model,
        }
        if argument and name in with_argument:
            with_argument[name](argument)
        elif not argument and name in bare:
            bare[name]()
        elif usage := re.search(rf"^/{name}( \S+)*(?=  )", HELP, re.MULTILINE):
            raise SettingsError(f"the command is {usage[0]}")
        else:
            raise SettingsError(f"there is no command /{name}: see /help")

    def switch(self, start: str) -> None:
        view = self._assistant.read(self._find(start))
        self._screen.remark(f"In “{view['title'] or 'untitled'}”: {view['meter']['text']}")
        self._talk.enter(view)

    def _new(self) -> None:
        self._talk.enter(None)
        self._screen.remark("A new conversation.")

    def _list(self) -> None:
        if not (views := self._assistant.recent()["conversations"]):
            self._screen.remark("No conversations yet.")
        for view in views:
            mark = "*" if view["conversation_id"] == self._talk.conversation else " "
            when = datetime.fromisoformat(view["updated_at"]).astimezone()
            self._screen.print(f"{mark} {view['conversation_id']}  {when:%F %R}  {view['title']}")

    def _delete(self, start: str) -> None:
        self._assistant.delete(conversation := self._find(start))
        if conversation == self._talk.conversation:
            self._talk.enter(None)
        self._screen.remark(f"Deleted the conversation {conversation}.")

    def _history(self) -> None:
        conversation = self._talk.conversation
        if not (events := conversation and self._assistant.read(conversation)["history"]):
            self._screen.remark("No messages yet.")
        for event in events or ():
            if event["type"] == "message":
                self._screen.print(f"> {event['text']}")
            else:
                self._screen.show(event)

    def _clear(self) -> None:
        if self._talk.conversation:
            self._assistant.clear(self._talk.conversation)
        self._talk.question = None
        self._screen.remark("Cleared.")

    def _models(self) -> None:
        if not (models := self._assistant.recent()["models"]):
            raise SettingsError("this service has no model: start it with `purify up --model NAME`")
        conversation = self._talk.conversation
        current = self._assistant.read(conversation)["model"] if conversation else models[0]
        for model in models:
            self._screen.print(f"{'*' if model == current else ' '} {model}")

    def _switch_model(self, model: str) -> None:
        self._assistant.switch_model(self._talk.current(), model)
        self._screen.remark(f"The model is now {model}.")

    def _upload(self, argument: str) -> None:
        parts = _PATH.fullmatch(argument)
        assert parts is not None
        # A terminal escapes the spaces of a file that is dropped on it.
        name = parts[1] or parts[2] or re.sub(r"\\(.)", r"\1", parts[3])
        path, criteria = Path(os.path.expanduser(name)), parts[4] or None
        client, transport = self._client, self._transport
        work: Job | Batch
        try:
            if os.path.isdir(path):
                work = client.upload_folder(path, criteria, transport=transport)
                self._screen.remark(f"Uploaded {path} as batch {work.batch_id}", "green")
                work = client.wait_batch(work.batch_id, _UPLOAD_SECONDS)
            else:
                sent = client.upload_file(path, criteria, transport=transport)
                self._screen.remark(f"Uploaded {sent.filename} (ID: {sent.file_id})", "green")
                work = client.wait(sent.job_id, _UPLOAD_SECONDS)
        except TimeoutError:
            self._screen.remark("It is still being purified: `purify jobs` follows it.")
            return
        self._screen.remark(following.summary(work))
        following.tell_troubles(client, work)
        self._talk.failed |= work.status != "done" or bool(work.counts["failed"])

    def _find(self, start: str) -> str:
        listed = (view["conversation_id"] for view in self._assistant.recent()["conversations"])
        match [each for each in listed if each.startswith(start.lower())]:
            case [only]:
                return str(only)
            case [] if re.fullmatch(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", start):
                return start  # It may be too old to be listed.
            case []:
                raise SettingsError(f"no conversation's id starts with {start!r}: see /list")
        raise SettingsError(f"several conversations' ids start with {start!r}: see /list")
