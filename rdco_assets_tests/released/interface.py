"""Lists the package's interface, one line for each name, in the form of the snapshots in this folder.

`COMMIT.txt` is a release's published list. `COMMIT.details.txt` adds what that leaves out: the keys of `rdco.toml`,
the entry points, the arguments of classes, methods and commands, and which arguments are required. To write it:

    PYTHONPATH=CHECKOUT_OF_COMMIT python interface.py COMMIT.txt > COMMIT.details.txt
"""

import inspect
import pkgutil
import sys
from pathlib import Path
from typing import get_args, get_origin

import typer
from pydantic import BaseModel

from rdco_assets.cli import app
from rdco_assets.workspace import Config

VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


def released():
    """Every line of every snapshot."""
    return {line for path in Path(__file__).parent.glob("*.txt") for line in path.read_text().splitlines()}


def python_names(lines):
    """The names in the `python` lines, without their arguments."""
    return sorted(line.removeprefix("python ") for line in lines if line.startswith("python ") and "(" not in line)


def full_name(name):
    """The snapshots leave the package's name off what it exports."""
    return name if name.startswith("rdco_assets.") else f"rdco_assets.{name}"


def parameters(value):
    """The parameters of a function, method or class, without `self`. Anything else has none."""
    try:
        return [parameter for parameter in inspect.signature(value).parameters.values() if parameter.name != "self"]
    except (TypeError, ValueError):
        return []


def python_lines(names):
    """Each name that exists. `(x)` can be passed by keyword, and `(x) at 0` by position as well."""
    for name in names:
        try:
            value = pkgutil.resolve_name(full_name(name))
        except (ImportError, AttributeError):
            continue
        yield f"python {name}"
        for position, parameter in enumerate(parameters(value)):
            line = f"python {name}({parameter.name})"
            if parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
                yield line
            if parameter.kind is parameter.POSITIONAL_OR_KEYWORD:
                yield f"{line} at {position}"
            if parameter.default is parameter.empty and parameter.kind not in VARIADIC:
                yield f"required {line}"


def cli_lines(command=None, path="rdco"):
    """Each command, flag and positional argument. An argument goes by its position, as nobody types its name."""
    command = command or typer.main.get_command(app)
    yield f"cli {path}"
    arguments = [parameter for parameter in command.params if parameter.param_type_name == "argument"]
    for position, argument in enumerate(arguments):
        yield f"cli {path}(argument {position})"
        if argument.nargs == -1:
            yield f"cli {path}(argument {position}) repeats"
        if argument.required:
            yield f"required cli {path}(argument {position})"
    for option in (parameter for parameter in command.params if parameter not in arguments):
        yield from (f"cli {path} {flag}" for flag in (*option.opts, *option.secondary_opts))
        if option.required:
            yield f"required cli {path}({option.opts[0]})"
    for name, subcommand in getattr(command, "commands", {}).items():
        yield from cli_lines(subcommand, f"{path} {name}")


def setting_lines(section=Config, path="rdco.toml"):
    """Each section and key of `rdco.toml`. `NAME` stands for a name that the user chooses."""
    yield f"setting {path}"
    for name, field in section.model_fields.items():
        key, kind = field.validation_alias or name, field.annotation
        if field.is_required():
            yield f"required setting {path}({key})"
        if get_origin(kind) is dict:
            key, kind = f"{key}.NAME", get_args(kind)[1]
        if isinstance(kind, type) and issubclass(kind, BaseModel):
            yield from setting_lines(kind, f"{path} {key}")
        else:
            yield f"setting {path} {key}"


def dagster_lines(definitions):
    """Each asset, check, job, schedule and sensor."""
    repository = definitions.get_repository_def()
    yield from (f"asset {key.to_user_string()}" for key in repository.asset_graph.get_all_asset_keys())
    yield from (f"check {key.name}" for key in repository.asset_graph.asset_check_keys)
    yield from (f"job {job.name}" for job in repository.get_all_jobs())
    yield from (f"automation {trigger.name}" for trigger in (*repository.schedule_defs, *repository.sensor_defs))


def column_lines(connection):
    """Each column of a warehouse."""
    columns = connection.execute("SELECT table_name, column_name FROM information_schema.columns").fetchall()
    return (f"column {table}.{column}" for table, column in columns)


def breaks(old, new):
    """The lines of `old` that `new` lacks, and the arguments that `new` newly requires of anything in `old`."""
    lost = {line for line in old - new if not line.startswith("required ")}
    demanded = {line for line in new - old if line.startswith("required ")}
    return sorted(lost | {line for line in demanded if line.removeprefix("required ").partition("(")[0] in old})


def details(published):
    """The lines that the installed package adds to its published list."""
    names = python_names(published)
    names += [f"rdco_assets.strategy.{name}" for name in names if name.startswith("indicators")]
    names += ["rdco_assets.cli.main", "rdco_assets.definitions.defs"]
    lines = {*python_lines(names), *cli_lines(), *setting_lines()}
    implied = {line.partition(" at ")[0] for line in lines if " at " in line}
    return sorted(lines - implied - set(published))


if __name__ == "__main__":
    print(*details(Path(sys.argv[1]).read_text().splitlines()), sep="\n")
