from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.visitors import HttpVisitor


@pytest.mark.parametrize("database", ["SQLite", "PostgreSQL"])
def test_a_crowd_fills_each_seat_once_and_a_killed_server_loses_no_answer(installation, request, database):
    if database == "PostgreSQL":
        installation.env["DATABASE_URL"] = request.getfixturevalue("postgres_database")
    installation.open_study("s", 3, ranking=6, classification=6)
    server = installation.serve()
    crowd = [HttpVisitor(f"{installation.url}/s/s/") for _ in range(30)]
    with ThreadPoolExecutor(30) as pool:
        seated = [visitor for visitor in pool.map(HttpVisitor.begin, crowd) if visitor.texts]
        list(pool.map(HttpVisitor.answer, seated))
        server.kill()
        server.wait()
        installation.serve()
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
