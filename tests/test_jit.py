import os
import subprocess
import sys


def test_a_cached_kernel_is_dropped_when_one_that_it_calls_changes(tmp_path):
    header = "from pipeline.grid.jit import kernel\n"
    caller = "from callee import value\n@kernel\ndef call(): return value()"
    (tmp_path / "caller.py").write_text(header + caller)
    for number in (1, 2):
        (tmp_path / "callee.py").write_text(f"{header}@kernel\ndef value(): return {number}")
        os.utime(tmp_path / "callee.py", (number, number))
        command = [sys.executable, "-c", "import caller; print(caller.call())"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.stdout == f"{number}\n" and done.stderr.count("Compiling") == 1
