"""The turns of `purify chat`: a message, its answer, and the question that may end it."""

from contextlib import closing
from pathlib import Path

from purify.cli.chat.offers import save
from purify.cli.chat.screen import Screen
from purify.client.assistant import Assistant, Events, Json
from purify.pipelines.core.errors import PurifyError

_YES = ("y", "yes", "是", "好")
_NO = ("n", "no", "否", "不", "")


class Talk:
    def __init__(self, assistant: Assistant, screen: Screen, folder: Path) -> None:
        self.assistant = assistant
        self.screen = screen
        self.conversation: str | None = None
        self.question: Json | None = None
        """The approval that the next line may answer."""
        self.failed = False
        self._folder = folder

    def current(self) -> str:
        """Created at its first need, so that looking around leaves no empty conversation."""
        self.conversation = self.conversation or self.assistant.create()["conversation_id"]
        return str(self.conversation)

    def enter(self, view: Json | None) -> None:
        self.conversation = view["conversation_id"] if view else None
        self._ask(view["approval"] if view else None)

    def take(self, line: str) -> None:
        """Only a plain yes approves. Other words are a new message, which declines."""
        word, asked = line.strip().lower(), self.question
        if asked and word in _YES + _NO:
            self._play(self.assistant.answer(self.current(), asked["id"], word in _YES))
        elif word:
            self._play(self.assistant.say(self.current(), line))

    def fail(self, error: PurifyError) -> None:
        self.screen.error(str(error))
        self.failed = True

    def _play(self, events: Events) -> None:
        offers, asked = [], None
        try:
            with closing(events):
                for event in events:
                    # Cleared only now, so that the question stays open if the message is refused.
                    self.question = None
                    self.screen.show(event)
                    self.failed |= event["type"] == "error"
                    if event["type"] == "download":
                        offers.append(event)
                    elif event["type"] == "approval":
                        asked = event
        except PurifyError as error:
            self.fail(error)
        self.screen.end_line()
        # After the turn, since a long download would leave its stream unread.
        for offer in offers:
            try:
                saved = save(self.assistant.connection, offer, self._folder)
                self.screen.remark(saved, "green")
            except PurifyError as error:
                self.fail(error)
        if asked:
            self._ask(asked)

    def _ask(self, question: Json | None) -> None:
        self.question = question
        if question:
            self.screen.remark(f"? {question['question']}", "cyan")
