from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path
from threading import Event
from typing import Annotated
from urllib.parse import urlsplit

import typer

from pixelgate.components.common.progress import log
from pixelgate.pipeline.cli.app import JsonOption, NameOption, VerboseOption, WorkdirOption, app
from pixelgate.pipeline.cli.session import Session
from pixelgate.pipeline.config.schema import DEFAULT_WORKDIR
from pixelgate.pipeline.workdir.layout import Workdir


@app.command(rich_help_panel="Use")
def serve(
    workdir: WorkdirOption = DEFAULT_WORKDIR,
    name: NameOption = None,
    host: Annotated[
        str, typer.Option(help="The address to listen on. There is no authentication.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="For gRPC. 0: any.")] = 8500,
    rest_port: Annotated[
        int, typer.Option(min=0, max=65535, help="For REST and the page. 0: any.")
    ] = 8501,
    max_request_mb: Annotated[
        int, typer.Option(min=1, max=2000, help="Larger requests are refused.")
    ] = 128,
    sample: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Keep a sample of the images asked about, for `triage`."),
    ] = None,
    sample_size: Annotated[
        int, typer.Option(min=1, max=100_000, metavar="N", help="Images in that sample.")
    ] = 1000,
    as_json: JsonOption = False,
    verbose: VerboseOption = False,
) -> None:
    """Serve the model for development, with TensorFlow Serving's API and a page to try it on."""
    with Session(as_json, verbose) as session, suppress(KeyboardInterrupt):
        published = Workdir.published(workdir, name)
        session.load("pixelgate.components.serving.server.lifecycle")
        from pixelgate.components.serving.server.lifecycle import serving
        from pixelgate.components.serving.server.sample import RequestSample

        with serving(
            published.serving,
            host=host,
            port=port,
            rest_port=rest_port,
            max_request_bytes=max_request_mb * 10**6,
            sample=RequestSample(sample.expanduser(), sample_size) if sample else None,
        ) as addresses:
            session.terminal.clear_activity()
            if not ip_address(str(urlsplit(addresses.rest).hostname)).is_loopback:
                log.warning("Anyone who can reach this machine can use the model.")
            for title, address in [
                ("Page", addresses.rest),
                ("REST", f"{addresses.rest}/v1/models/{published.name}"),
                ("gRPC", addresses.grpc),
            ]:
                session.terminal.print((f"  {title:<6}", "dim"), (address, "bold"))
            session.terminal.print(("  New versions are picked up. Ctrl-C stops.", "dim"))
            if as_json:
                session.print_json({"name": published.name, **addresses._asdict()})
            Event().wait()
