import time
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from pixelgate.components.common.buckets import Bucket
from pixelgate.components.common.errors import PixelgateError
from pixelgate.components.common.progress import log
from pixelgate.components.registry.following import fetch_newest
from pixelgate.pipeline.cli.app import app
from pixelgate.pipeline.cli.session import Session
from pixelgate.pipeline.config.schema import DEFAULT_NAME


@app.command(rich_help_panel="Use")
def follow(
    source: Annotated[str, typer.Argument(metavar="URL", help="The bucket of publish.to.")],
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Gets NAME/VERSION folders.")],
    name: Annotated[str, typer.Option(help="The model's name.")] = DEFAULT_NAME,
    every: Annotated[float, typer.Option(min=0.1, help="Seconds between looks.")] = 30,
) -> None:
    """Keep the newest version from a bucket in a folder, for TensorFlow Serving to read."""
    with Session(), suppress(KeyboardInterrupt):
        versions, last_problem = Bucket.parse(source).child(name), ""
        log.info("Following %s.", versions)
        while True:
            try:
                if number := fetch_newest(versions, folder / name):
                    log.info("Fetched version %d.", number)
                last_problem = ""
            except (PixelgateError, OSError) as error:  # The server keeps what it has meanwhile.
                if str(error) != last_problem:
                    log.warning("%s", error)
                last_problem = str(error)
            time.sleep(every)
