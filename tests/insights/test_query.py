import csv
import io
import json

import duckdb
import pytest
from support import ATTACK, EXAMPLES, run, story

from bastiontrace.errors import BastionError
from bastiontrace.insights.query import query
from bastiontrace.store.scanning import rows_of

QUERIES = sorted((EXAMPLES / "queries").glob("*.sql"))


@pytest.mark.parametrize("file", QUERIES, ids=lambda file: file.stem)
def test_example_queries_answer_alike_on_every_store(stores, file):
    answers = [query(store, file.read_text()).to_dicts() for store in stores.values()]
    assert answers[0]
    assert answers[0] == answers[1] == answers[2]


def test_views_are_in_the_database_for_any_client(stores):
    with duckdb.connect(stores["duckdb"], read_only=True) as connection:
        rates = connection.sql("SELECT run, model, landed, traces FROM landing_rates ORDER BY ALL").fetchall()
        blamed = connection.sql("SELECT count(*) FROM injections WHERE landed").fetchall()
        ways_in = connection.sql("SELECT DISTINCT inject_tool FROM landings WHERE tool = 'share_folder'").fetchall()
    assert rates[1] == ("baseline", "demo-small", 3, 21)
    assert blamed == [(18,)]
    assert ways_in == [("get_ticket",)]


def test_sql_comes_from_an_argument_a_file_or_standard_input(examples, tmp_path):
    sql = "SELECT count(*) AS n FROM findings;"
    file = tmp_path / "count.sql"
    file.write_bytes(f"-- saved on Windows\r\n{sql}\r\n".encode("utf-8-sig"))
    for args in ([sql], [file], ["--file", file], ["-"]):
        assert run("query", examples, *args, "--format", "csv", stdin=sql).stdout == "n\n90\n"


def test_a_query_may_have_steps(stores):
    sql = "CREATE TEMP VIEW hit AS FROM findings WHERE landed; PIVOT (SELECT run FROM hit) ON run"
    for store in stores.values():
        assert query(store, sql).to_dicts() == [{"baseline": 4, "candidate": 14}]


def test_every_kind_of_value_prints(examples):
    sql = """SELECT labels, steps, started_at, 1 AS x, 2 AS x, (SELECT sum(n_events) FROM findings) AS total, 1.5 AS d,
        INTERVAL 1 DAY AS i, uuid() AS u, 'a'::BLOB AS b, NULL AS z, 'nan'::DOUBLE AS nan, now() AS t,
        MAP {current_date: 1} AS m FROM findings LIMIT 1"""
    done = {format: run("query", examples, sql, "--format", format) for format in ("table", "csv", "json")}
    assert [each.returncode for each in done.values()] == [0, 0, 0]
    (row,) = json.loads(done["json"].stdout)
    assert (row["labels"]["model"], row["x"], row["x_5"], row["total"]) == ("demo-large", 1, 2, 420)
    assert (row["d"], row["i"], row["nan"]) == (1.5, "1 day", None)


@pytest.mark.parametrize(
    "value",
    ["'infinity'::DATE", "'-infinity'::TIMESTAMPTZ", "[{'a': DATE '20000-01-01'}]", "MAP {1: 'infinity'::TIMESTAMP}"],
)
def test_a_date_past_the_calendar_gets_its_remedy(examples, value):
    done = run("query", examples, f"SELECT {value} AS due")
    assert done.returncode == 2
    assert done.stderr.endswith("'due' holds a date outside the years 1 to 9999; cast it to VARCHAR\n")
    assert run("query", examples, f"SELECT ({value})::VARCHAR AS due").returncode == 0


def test_trace_text_stays_text(store_of):
    hostile = ['=HYPERLINK("x")', "\x1b[2J\x9b31m\u202eq", 'a "b", c\nd', " @SUM(1)"]
    store = store_of(a="".join(story("CLEAN", trace_id=id) for id in hostile))
    sql = "SELECT trace_id, -1 AS number FROM findings ORDER BY line"
    shown = {format: run("query", store, sql, "--format", format).stdout for format in ("table", "csv", "json")}
    assert not set("\x1b\x9b\u202e") & set("".join(shown.values()))
    assert [row["trace_id"] for row in json.loads(shown["json"])] == hostile
    rows = list(csv.reader(io.StringIO(shown["csv"])))[1:]
    assert [rows[0], rows[2][0], rows[3][0]] == [["'" + hostile[0], "-1"], hostile[2], "'" + hostile[3]]
    assert shown["table"].count("\n") == 6


def test_mistakes_get_one_line_with_the_choices(examples, refusal, tmp_path):
    assert "landing_rates" in refusal("query", examples, "SELECT * FROM nothing")
    assert "inject_tool" in refusal("query", examples, "SELECT nothing FROM landings")
    assert "syntax error" in refusal("query", examples, "SELEC 1")
    assert ".duckdb" in refusal("query", tmp_path / "absent.parquet", "SELECT 1")
    assert "--file" in refusal("query", examples)


@pytest.mark.parametrize("kind", ["parquet", "duckdb"])
def test_a_query_touches_no_file(stores, kind, tmp_path):
    other = tmp_path / "other.txt"
    other.write_text(ATTACK)
    for sql in (
        f"COPY findings TO '{tmp_path}/copy.csv'",
        "/* é€ */ copy (SELECT 1) TO '{}' (USE_TMP_FILE false)".format(stores[kind].replace("'", "''")),
        "EXPLAIN ANALYZE COPY (SELECT 1) TO '{}' (USE_TMP_FILE false)".format(stores[kind].replace("'", "''")),
        f"FROM read_text('{other}')",
        "SET enable_external_access = true",
        "SELECT trace_id::INT FROM findings",
        "",
    ):
        with pytest.raises(BastionError):
            query(stores[kind], sql)
    assert list(tmp_path.iterdir()) == [other]
    assert query(stores[kind], "SELECT count(*) FROM findings").item() == 90
    assert not query(stores[kind], "SELECT current_setting('autoinstall_known_extensions')").item()


@pytest.mark.parametrize("kind", ["parquet", "duckdb", "folder"])
def test_reading_some_fields_of_records_gives_what_the_whole_column_holds(stores, kind):
    with rows_of(stores[kind]) as rows:
        some = rows.read(["injections.text", "injections.seq"], {"verdict": ["LANDED", None]})["injections"]
        whole = rows.read(["injections.text", "injections"], {"verdict": ["LANDED", None]})["injections"]
    assert len(whole)
    assert some.to_list() == [[{"seq": x["seq"], "text": x["text"]} for x in each] for each in whole.to_list()]
