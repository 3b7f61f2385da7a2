"""`rdco new --from`: copies one of the published strategies that ship with rdco."""

import ast
import json
import re
import textwrap
import tomllib
from dataclasses import dataclass
from pathlib import Path

from rdco_assets.core.errors import RefusedError
from rdco_assets.core.words import listed, suggestion
from rdco_assets.workflows.research.drafting import class_name, draft_path, write_draft
from rdco_assets.workflows.starter_files import example_files
from rdco_assets.workspace import Workspace

# Each example's docstring ends with its surface, indented.
_SURFACE = re.compile(r"^    \[surfaces\..*\n(?:    .+\n)+", re.MULTILINE)


@dataclass(frozen=True)
class Copied:
    """`section` is the TOML to paste, unless the workspace already has a `surface` of the same symbols."""

    path: Path
    section: str
    surface: str | None


def copy_example(workspace: Workspace, name: str, example: str, prior: str = "") -> Copied:
    """Write the example to `strategies/` under a new name. It keeps its own prior unless one is given."""
    path, files, example = draft_path(workspace, name), example_files(), Path(example).stem
    if example not in files:
        raise RefusedError(f"There is no example {example!r}.{suggestion(example, files)} There are {listed(files)}.")
    surfaces, heading = workspace.config.surfaces, path.stem
    while heading in surfaces:
        heading += "_2"
    source = files[example].read_text(encoding="utf-8")
    source = source.replace(f"[surfaces.{example}]", f"[surfaces.{heading}]").replace(f'"{example}"', f'"{path.stem}"')
    source = re.sub(r"(?m)^class \w+", f"class {class_name(path.stem)}", source)
    write_draft(path, _with_prior(source, prior) if prior.strip() else source)
    section = textwrap.dedent(_SURFACE.findall(source)[0])
    symbols = tuple(sorted(tomllib.loads(section)["surfaces"][heading]["symbols"]))
    return Copied(path, section, next((key for key, surface in surfaces.items() if surface.members == symbols), None))


def _with_prior(source: str, prior: str) -> str:
    keywords = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.keyword))
    written = next(ast.get_source_segment(source, node) for node in keywords if node.arg == "economic_prior")
    return source.replace(str(written), f"economic_prior={json.dumps(prior, ensure_ascii=False)}")
