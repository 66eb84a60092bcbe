import os
import subprocess
import sys


def test_a_cached_kernel_is_dropped_when_one_that_it_calls_changes(tmp_path):
    header = "from pipeline.jit import kernel\n"
    caller = "from callee import value\n@kernel\ndef call(): return value()"
    (tmp_path / "caller.py").write_text(header + caller)
    for number in (1, 2):
        (tmp_path / "callee.py").write_text(f"{header}@kernel\ndef value(): return {number}")
        os.utime(tmp_path / "callee.py", (number, number))
        command = [sys.executable, "-c", "import caller; print(caller.call())"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.stdout == f"{number}\n" and done.stderr.count("Compiling") == 1


def test_processes_compile_each_kernel_once_between_them(tmp_path):
    (tmp_path / "kernels.py").write_text(
        "from pipeline.jit import kernel\n"
        + "".join(f"@kernel\ndef f{n}(x): return x + {n}\n" for n in range(8))
        + "print(flush=True); input()\n"
        + "all = [globals()[f'f{n}'] for n in range(8)]\n"
        + "print(sum(f(1) and len(f.stats.cache_misses) for f in all))"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    workers = [subprocess.Popen([sys.executable, tmp_path / "kernels.py"], **pipes) for _ in "ab"]
    for worker in workers:
        worker.stdout.readline()
    for worker in workers:
        worker.stdin.write(b"\n")
    assert sum(int(worker.communicate()[0]) for worker in workers) == 8
