"""PNG and JPEG."""

from pathlib import Path

from naraview.engine.exports import Job
from naraview.errors import UsageError


def write(job: Job, path: Path) -> None:
    if job.page.transparent and path.suffix.lower() != ".png":
        raise UsageError("a JPEG cannot be transparent: write a PNG")
    job.photograph(job.page).save(path, dpi=(job.page.dpi,) * 2, quality=92, compress_level=4)
