"""The key tables of docs/configuration.md, and the example pipeline. `make docs` writes them."""

import itertools
import json
from pathlib import Path

from pydantic_core import to_jsonable_python

from pixelgate import Config
from pixelgate.pipeline.config.loading import option_fields
from pixelgate.pipeline.kubeflow.manifests import write_folder

PAGE = Path(__file__).parents[2] / "docs/configuration.md"
EXAMPLE = Path(__file__).parents[2] / "manifests/example"
HEADING = "## Keys\n"


def current_page():
    lines = [PAGE.read_text().partition(HEADING)[0] + HEADING.strip()]
    fields = sorted(option_fields(Config), key=lambda item: "." in item[0])
    for section, rows in itertools.groupby(fields, lambda item: item[0].rpartition(".")[0]):
        lines += ["", f"### {section or 'General'}", "", "| Key | Default | Meaning |"]
        lines.append("|---|---|---|")
        for key, field in rows:
            assert field.description, f"{key} has no docstring"
            default = json.dumps(to_jsonable_python(field.default)).strip('"')
            shown = "" if field.default is None else f"`{default}`"
            lines.append(f"| `{key}` | {shown} | {' '.join(field.description.split())} |")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    from tests.kubeflow.support import compile_pipeline, settings_for

    PAGE.write_text(current_page())
    settings = settings_for(source=EXAMPLE / "flowers.yaml")
    write_folder(EXAMPLE, {"pipeline.yaml": compile_pipeline(settings)})
