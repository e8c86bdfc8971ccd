from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from tests.services import eventually
from tests.visitors import HttpVisitor
from tests.worker.watching import is_gone


@pytest.mark.parametrize("database", ["SQLite", "PostgreSQL"])
@pytest.mark.parametrize("processes", [1, pytest.param(3, marks=pytest.mark.slow)])
def test_a_crowd_fills_each_seat_once_and_a_killed_server_loses_no_answer(
    installation, request, database, processes
):
    if database == "PostgreSQL":
        installation.env["DATABASE_URL"] = request.getfixturevalue("postgres_database")
    installation.open_study("s", 3, ranking=6, classification=6)
    server = installation.serve("--processes", processes)
    crowd = [HttpVisitor(f"{installation.url}/s/s/") for _ in range(30)]
    with ThreadPoolExecutor(30) as pool:
        seated = [visitor for visitor in pool.map(HttpVisitor.begin, crowd) if visitor.texts]
        list(pool.map(HttpVisitor.answer, seated))
        copies = psutil.Process(server.pid).children()
        assert len(copies) == processes - 1
        server.kill()
        server.wait()
        eventually(lambda: all(map(is_gone, copies)))
        installation.serve("--processes", processes)
        assert [visitor.reload().form["trial"] for visitor in seated] == ["2"] * 12
        codes = {visitor.code for visitor in pool.map(HttpVisitor.finish, seated)}
    assert sum(visitor.says("This study is full") for visitor in crowd) == 18
    subjects = installation.table("s", "subjects")
    assert [(row["seat"], row["status"]) for row in subjects] == [(str(n), "counted") for n in range(1, 13)]
    assert ({row["code"] for row in subjects}, len(installation.table("s", "judgements"))) == (codes, 72)


def test_the_first_start_prints_a_password_and_later_ones_do_not(installation):
    for _ in range(2):
        server = installation.serve()
        HttpVisitor(f"{installation.url}/admin/login/")
        server.terminate()
        assert server.wait(30) == 0
    assert installation.log.read_text().count(f"Password: {installation.password}") == 1


def test_another_process_answers_while_the_first_is_held_up_and_ends_with_it(installation):
    server = installation.serve("--processes", 2)
    first = psutil.Process(server.pid)
    [copy] = eventually(first.children)
    first.suspend()
    try:
        assert HttpVisitor(f"{installation.url}/admin/login/").says("Password")
    finally:
        first.resume()
    eventually(lambda: first.num_threads() >= copy.num_threads())  # it has started too
    server.terminate()
    assert (server.wait(30), is_gone(copy), "Traceback" in installation.log.read_text()) == (0, True, False)


def test_a_number_of_processes_that_cannot_work_is_refused(installation):
    assert "--processes must be from 1 to 6" in installation.attempt("serve", "--processes", 0).stderr
