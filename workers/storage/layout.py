"""Where things lie in the store."""

from uuid import UUID


def upload_folder(file_id: UUID) -> str:
    return f"uploads/{file_id}"


def original(file_id: UUID, filename: str) -> str:
    # S3 clients read what follows a question mark as a version.
    return f"{upload_folder(file_id)}/{filename.replace('?', '_')}"


def job_folder(job_id: UUID) -> str:
    return f"jobs/{job_id}"


def part(job_id: UUID, number: int) -> str:
    """Kept for as long as the job: review and search read a document from its part."""
    return f"{job_folder(job_id)}/pieces/{number}"


def line_counts(job_id: UUID) -> str:
    """In how many of the job's documents each line occurs. The rest of its batch reads this."""
    return f"{job_folder(job_id)}/counts/lines"


def repeated_lines(job_id: UUID) -> str:
    return f"{job_folder(job_id)}/counts/repeated"


def cleaned_folder(job_id: UUID) -> str:
    return f"{job_folder(job_id)}/cleaned"


def cleaned(job_id: UUID, number: int, attempt: UUID | None) -> str:
    """Named by attempt, so that a worker that lost its lease cannot overwrite its successor."""
    return f"{cleaned_folder(job_id)}/{number}.{attempt}"


def output_folder(job_id: UUID, attempt: UUID | None) -> str:
    return f"{job_folder(job_id)}/output.{attempt}"


def folder_of(key: str) -> str:
    return key.rpartition("/")[0]


def student(sha256: str) -> str:
    return f"students/{sha256}"
