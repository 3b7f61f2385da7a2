import subprocess
import sys

from rdco_assets_tests.data.readers.samples import BARS, zipped

LIST_MODULES = "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr))"


def test_convert_needs_no_workspace_no_symbol_and_no_heavy_library(tmp_path):
    (tmp_path / "download.zip").write_bytes(zipped({"prices.csv": BARS}))
    code = f"{LIST_MODULES}; from rdco_assets.cli import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", code, "convert", tmp_path / "download.zip"], capture_output=True, text=True, check=True
    )
    assert done.stdout.splitlines() == [
        "symbol,date,open,high,low,close,adj_close,volume",
        ",2024-01-12,,,,5.0,5.0,",
        ",2024-01-16,,,,6.0,6.0,",
    ]
    assert "--symbol" in done.stderr
    assert not {"dagster", "vectorbt"} & set(done.stderr.split())
