"""The embedded server, with real processes."""

import os
import platform
import pwd
import shutil
import signal
import socket
import subprocess
import sys
import time
from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg
import pytest

from pipeline.cli import db
from pipeline.errors import TerrainError
from pipeline.store import embedded
from pipeline.store.embedded import places, programs
from pipeline.store.embedded.locks import try_lock

pytestmark = pytest.mark.skipif(
    bool(os.environ.get("TERRAIN_DATABASE_URL")), reason="another server is being tested"
)

ROOT = Path(__file__).parent.parent
ATTACH = "from pipeline.store import embedded; print(embedded.attach().url)"


def python(code, *arguments, **options):
    command = [sys.executable, "-c", code, *arguments]
    return subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True, **options)


def ask(url, query):
    with psycopg.connect(url) as connection:
        cursor = connection.execute(query)
        return cursor.fetchone()[0] if cursor.description else None


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def postmaster(folder):
    return int((folder / "data/postmaster.pid").read_text().split()[0])


def is_down(folder):
    if held := try_lock(folder / "running.lock"):
        held.close()
    return held is not None


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A home as awkward as can be, so that every test meets it."""
    path = tmp_path_factory.mktemp("embedded") / 'it\'s a "home", 100% 地図' / ("long" * 30)
    yield path
    shutil.rmtree(path, ignore_errors=True)


@pytest.fixture
def folder(home, monkeypatch):
    monkeypatch.setenv("TERRAIN_HOME", str(home))
    monkeypatch.delenv("TERRAIN_DATABASE_URL", raising=False)
    yield home / "server"
    embedded.stop()


def test_eight_first_runs_follow_a_killed_one(folder):
    embedded.program("initdb")
    shutil.rmtree(folder)
    with python(ATTACH, start_new_session=True) as first:
        wait_until((folder / "draft/PG_VERSION").exists)
        os.killpg(first.pid, signal.SIGKILL)
    assert not (folder / "data").exists()

    runs = [python(ATTACH, umask=0o077) for _ in range(8)]
    [url] = {run.communicate()[0].strip() for run in runs}
    assert [run.returncode for run in runs] == [0] * 8
    assert ask(url, "SELECT current_database()") == "terrain"
    assert not (folder / "draft").exists()


def test_postgis_is_whole_whatever_the_environment(folder, monkeypatch):
    monkeypatch.setenv("PROJ_DATA", "/nowhere")
    monkeypatch.setenv("PGPORT", "1")
    with embedded.attach() as lease, psycopg.connect(lease.url) as connection:
        connection.execute("CREATE EXTENSION postgis_raster CASCADE; CREATE EXTENSION btree_gist")
        query = "SELECT ST_X(ST_Transform(ST_Point(180, 0, 4326), 3857))"
        assert connection.execute(query).fetchone()[0] == pytest.approx(20037508.34)
        connection.rollback()


def test_commits_are_durable_and_outlive_a_killed_server(folder):
    with embedded.attach() as lease:
        for setting in ("fsync", "synchronous_commit", "full_page_writes"):
            assert ask(lease.url, f"SHOW {setting}") == "on"
        ask(lease.url, "CREATE TABLE kept AS SELECT 7 AS n")
        os.kill(postmaster(folder), signal.SIGKILL)
        with ThreadPoolExecutor(4) as pool:
            for again in pool.map(lambda _: embedded.attach(), range(4)):
                assert ask(again.url, "SELECT n FROM kept") == 7
                again.close()


def test_a_reused_process_id_is_neither_believed_nor_signalled(folder):
    embedded.attach().close()
    embedded.stop()
    with python("input()", stdin=subprocess.PIPE) as bystander:
        (folder / "data/postmaster.pid").write_text(f"{bystander.pid}\n")
        assert not embedded.stop()
        with embedded.attach() as lease:
            assert ask(lease.url, "SELECT 1") == 1
        bystander.communicate("\n")
    assert bystander.returncode == 0


def test_it_stops_only_when_no_lease_and_no_connection_is_left(folder, monkeypatch):
    monkeypatch.setenv("TERRAIN_IDLE_SECONDS", "0.1")
    lease = embedded.attach()
    time.sleep(0.5)
    with psycopg.connect(lease.url) as connection:
        lease.close()
        lease.close()
        time.sleep(0.5)
        assert connection.execute("SELECT 1").fetchone() == (1,)
    wait_until(lambda: is_down(folder))


def test_start_keeps_it_up_until_stop(folder, monkeypatch, capsys):
    monkeypatch.setenv("TERRAIN_IDLE_SECONDS", "0.1")
    db.start(Namespace())
    time.sleep(0.5)
    assert ask(capsys.readouterr().out.strip(), "SELECT 1") == 1
    assert embedded.stop()
    assert is_down(folder)
    assert not embedded.stop()


def test_the_printed_url_works_in_psql(folder, capsys):
    db.url(Namespace())
    url = capsys.readouterr().out.strip()
    assert subprocess.check_output([embedded.program("psql"), "-XAtc", "SELECT 7", url]) == b"7\n"


def test_it_is_closed_to_the_network_and_to_other_users(folder):
    with embedded.attach() as lease:
        assert ask(lease.url, "SHOW listen_addresses") == ""
    for path in (folder, folder / "data", places.socket_folder(folder / "data").parent):
        assert path.stat().st_mode & 0o077 == 0
    if os.geteuid() == 0:
        assert (folder / "data").stat().st_uid not in {user.pw_uid for user in pwd.getpwall()}


def test_a_server_that_cannot_start_says_why(folder):
    embedded.attach().close()
    embedded.stop()
    settings = folder / "data/postgresql.auto.conf"
    settings.write_text("shared_preload_libraries = 'absent'\n")
    with pytest.raises(TerrainError, match=r"cannot start.*absent"):
        embedded.attach()
    settings.write_text("")


def test_attaching_imports_nothing_heavy(folder):
    code = f"import sys; {ATTACH}; print(*sys.modules)"
    modules = python(code).communicate()[0].split()
    assert "pipeline.store.embedded" in modules
    assert not {"rattler", "psycopg", "numpy", "sqlalchemy"} & set(modules)


def test_no_network_gives_one_line_and_leaves_nothing(tmp_path, monkeypatch):
    prefix = tmp_path / "programs"
    (prefix / "bin").mkdir(parents=True)  # as left by a killed install
    with socket.socket() as dead_proxy:
        dead_proxy.bind(("127.0.0.1", 0))
        for name in ("https_proxy", "HTTPS_PROXY"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{dead_proxy.getsockname()[1]}")
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        with pytest.raises(TerrainError, match=r"cannot install PostGIS.*TERRAIN_DATABASE_URL"):
            programs.install(prefix)
    assert not prefix.exists()


def test_a_home_that_is_a_file_is_refused(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("TERRAIN_HOME", str(tmp_path / "file"))
    with pytest.raises(TerrainError, match="Not a directory"):
        embedded.attach()


@pytest.mark.parametrize("name", ["draft/notes.txt", "log", "keep", "data/postmaster.pid"])
def test_a_server_folder_that_is_not_ours_is_not_touched(tmp_path, monkeypatch, name):
    theirs = tmp_path / "server" / name
    theirs.parent.mkdir(parents=True)
    theirs.write_text("mine")
    before = {path: path.stat().st_ctime_ns for path in tmp_path.rglob("*")}
    monkeypatch.setenv("TERRAIN_HOME", str(tmp_path))
    for use in (embedded.attach, embedded.stop):
        with pytest.raises(TerrainError, match="set TERRAIN_HOME to another folder"):
            use()
    assert {path: path.stat().st_ctime_ns for path in tmp_path.rglob("*")} == before


def test_a_file_that_the_user_puts_in_our_folder_does_no_harm(folder):
    embedded.attach().close()
    (folder / "maps.zip").write_text("mine")
    embedded.attach().close()
    assert (folder / "maps.zip").read_text() == "mine"


def test_on_arm_linux_it_says_that_there_is_nothing_to_install(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setattr(platform, "machine", lambda: "aarch64")
    with pytest.raises(TerrainError, match="no embedded server for Linux on ARM"):
        programs.install(tmp_path / "programs")


def test_on_windows_it_imports_and_says_what_to_do():
    code = (
        "import shutil, socket, subprocess, sys, pipeline.errors\n"
        "sys.platform = 'win32'; sys.modules.update(fcntl=None, pwd=None, rattler=None)\n"
        f"{ATTACH}"
    )
    errors = python(code, stderr=subprocess.PIPE).communicate()[1]
    assert "does not run on Windows: set TERRAIN_DATABASE_URL" in errors.splitlines()[-1]


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://ann:hunter2@db.example:6543/maps",
        "postgresql+psycopg://ann:hunter2@db.example:6543/maps",
        "postgresql://ann@db.example:6543/maps?password=hunter2",
        "host=db.example port=6543 user=ann password=hunter2 dbname=maps",
    ],
)
def test_the_url_of_another_server_is_printed_without_its_password(url, monkeypatch, capsys):
    monkeypatch.setenv("TERRAIN_DATABASE_URL", url)
    db.url(Namespace())
    assert capsys.readouterr().out == "postgresql://ann@db.example:6543/maps\n"


@pytest.mark.parametrize("password", ["a@hunter2", "a/hunter2", "hunter2%zz"])
def test_a_misspelt_url_does_not_show_its_password(password, monkeypatch):
    monkeypatch.setenv("TERRAIN_DATABASE_URL", f"postgresql://ann:{password}@db.example/maps")
    with pytest.raises(TerrainError) as caught:
        db.url(Namespace())
    assert "hunter2" not in str(caught.value)


def test_python_gets_the_users_library_path_and_the_server_does_not(folder, tmp_path, monkeypatch):
    needy = tmp_path / "python"
    needy.write_text(f'#!/bin/sh\n[ "$LD_LIBRARY_PATH" ] && exec "{sys.executable}" "$@"\n')
    needy.chmod(0o755)
    embedded.program("postgres")
    monkeypatch.setenv("LD_LIBRARY_PATH", os.environ.get("LD_LIBRARY_PATH") or str(tmp_path))
    monkeypatch.setattr(sys, "executable", str(needy))
    with embedded.attach() as lease, psycopg.connect(lease.url) as connection:
        connection.execute("CREATE TEMP TABLE seen (path text)")
        connection.execute("COPY seen FROM PROGRAM 'echo ${LD_LIBRARY_PATH-unset}'")
        assert connection.execute("TABLE seen").fetchall() == [("unset",)]
