"""The web pages, which live in `workers/web`."""

from purify.workers.web.routes import router

__all__ = ["router"]
