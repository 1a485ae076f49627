"""The two search tools. They differ only in where they look."""

from abc import abstractmethod
from collections.abc import Iterator
from pathlib import Path

from pydantic import Field

from purify.workers.assistant.tools.base import BlockingTool, Call, ToolResult, fenced, plain
from purify.workers.assistant.tools.files import when
from purify.workers.assistant.workspace.paths import Files
from purify.workers.errors.refusals import NotFound
from purify.workers.job_request import Text
from purify.workers.search.query.hits import Found, Hit


class Search(BlockingTool):
    query: Text = Field(min_length=1, max_length=2000)
    top_k: int = Field(default=3, ge=1, le=20)

    @abstractmethod
    def find(self, call: Call) -> Found: ...

    @abstractmethod
    def path(self, files: Files, hit: Hit) -> str | None:
        """The path by which the other tools can name the hit's file, or None if they may not."""

    def do(self, call: Call) -> ToolResult:
        files = Files(call.service, call.caller)
        found = self.find(call)
        hits = [(path, hit) for hit in found.results if (path := self.path(files, hit))]
        content, detail = [], []
        for path, hit in hits:
            facts = "".join(f", {fact}" for fact in _facts(hit))
            time = f", uploaded {when(hit.uploaded_at)}" if hit.file_id and hit.uploaded_at else ""
            content.append(f"path: {path}{facts}{time}\n{hit.text}".strip())
            detail.append(f"**{plain(hit.filename)}**{facts}\n\n{fenced(hit.text)}".strip())
        names = ", ".join(dict.fromkeys(hit.filename for _, hit in hits))
        remark = f"Found {names}" if hits else "Found nothing"
        if hits and found.only_near:
            remark = f"Found none of those words. Nearest in meaning: {names}"
        notice = [found.notice] if found.notice else []
        return ToolResult(
            content="\n\n".join([*(content or [remark]), *notice]),
            detail="\n\n".join([*detail, *map(plain, notice)]),
            remark=remark,
        )


class FileSearch(Search):
    """Find files among the user's uploads by name, topic or content, or by time ("just uploaded").
    Use it whenever the user describes a file without its exact name, or asks what their files
    say."""

    name = "file_semantic_search"
    doing = "Searching your files"

    def find(self, call: Call) -> Found:
        from purify.workers.search.query.uploads import search_uploads

        return search_uploads(call.service, call.caller.owner, self.query, self.top_k)

    def path(self, files: Files, hit: Hit) -> str | None:
        try:
            files.file(str(hit.file_id))
        except NotFound:
            return None
        return f"{hit.file_id}/{hit.filename}"


class DocumentSearch(Search):
    """Search Purify's manual and the operator's documents. Use it for questions about how Purify
    works, its options and set-up, or the operator's policies. It does not see uploads."""

    name = "rag_search"
    doing = "Searching the manual"

    def find(self, call: Call) -> Found:
        from purify.workers.search.query.system import search_documents

        return search_documents(call.service, self.query, self.top_k, around=1)

    def path(self, files: Files, hit: Hit) -> str | None:
        return files.name_of(Path(hit.name))


def _facts(hit: Hit) -> Iterator[str]:
    if hit.id:
        yield f"id {plain(hit.id[:200])}"
    if hit.row:
        yield f"row {hit.row}"
    if hit.page:
        yield f"page {hit.page}"
    if hit.lines:
        yield f"lines {hit.lines[0]}-{hit.lines[1]}"
