"""The routes of the web pages.

A page's own address gives an empty frame. Its script then fetches the same address under `/ui`,
with the session. Nothing under `/ui` is a public interface.
"""

from fastapi import APIRouter, Depends

from purify.workers.web.routes import (
    batches,
    buttons,
    changes,
    chat,
    frame,
    jobs,
    review,
    search,
    signin,
    students,
    upload,
)
from purify.workers.web.wording import reword_refusals

router = APIRouter(include_in_schema=False)
router.include_router(frame.router)
for _module in (signin, upload, jobs, batches, buttons, review, changes, students, search, chat):
    router.include_router(_module.router, prefix="/ui", dependencies=[Depends(reword_refusals)])
