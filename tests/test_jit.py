import os
import subprocess
import sys

HEADER = "from pipeline.grid.jit import kernel\n"


def call(folder, number, time, **settings):
    """Write two kernels, run them in a new process, and return whether it compiled."""
    sources = {
        "caller.py": "from callee import value\n@kernel\ndef call(): return value()",
        "callee.py": f"@kernel\ndef value(): return {number}",
    }
    for name, source in sources.items():
        (folder / name).write_text(HEADER + source)
        os.utime(folder / name, (time, time))
    command = [sys.executable, "-B", "-c", "import caller; print(caller.call())"]
    environment = os.environ | settings
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.stdout == f"{number}\n", done.stderr
    return done.stderr.count("Compiling") == 1


def test_a_cached_kernel_lasts_until_its_text_or_a_callees_changes(tmp_path):
    assert call(tmp_path, 1, time=1e9)
    assert not call(tmp_path, 1, time=2e9)
    assert call(tmp_path, 2, time=2e9)


def test_a_kernel_runs_where_no_cache_can_be_written(tmp_path):
    # Root can write in any folder, but nobody can in a file.
    (blocked := tmp_path / "__pycache__").touch()
    folders = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(blocked))
    assert call(tmp_path, 1, time=1e9, **folders)
    assert not list(tmp_path.rglob("*.nbi"))
