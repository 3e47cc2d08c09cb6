"""The key tables of docs/configuration.md. `make docs` writes them; a test keeps them current."""

import itertools
import json
from pathlib import Path

from pydantic_core import to_jsonable_python

from pixelgate import Config
from pixelgate.pipeline.config.loading import option_fields

PAGE = Path(__file__).parents[2] / "docs/configuration.md"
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
    PAGE.write_text(current_page())
