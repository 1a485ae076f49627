"""The operator's settings for search."""

from pydantic import Field

from purify.workers.settings import CommaList, FromEnvironment

DEFAULT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


class SearchSettings(FromEnvironment):
    embedding_model: str = DEFAULT_MODEL
    """A BERT model (a folder, or `NAME[@COMMIT]` on the hub), the endpoint's model, or `none`."""
    embedding_url: str | None = Field(default=None, repr=False)
    """An OpenAI-compatible server to embed with, in place of a local model."""
    embedding_api_key: str | None = Field(default=None, repr=False)
    """That server's key, if it is not `OPENAI_API_KEY`."""
    document_folders: CommaList = ()
    """Folders of documents that every key may search and read, with commas between."""

    @property
    def wants_vectors(self) -> bool:
        return self.embedding_model.lower() != "none"
