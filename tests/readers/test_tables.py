"""A table as people save or type it reads as the clean one does, or is refused with its cause."""

import re
import warnings

import numpy as np
import pandas as pd
import pytest

from cytobayes import calcium
from cytobayes._io import errors
from cytobayes.migration.io import read_positions, read_sightings
from readers import samples
from readers.samples import PLAIN, PLAIN_TRACES, SPOTS, TRACES


def each_line(change):
    return lambda text: "".join(f"{change(line)}\n" for line in text.splitlines())


def header(change):
    return lambda text: change(text[: text.index("\n")]) + text[text.index("\n") :]


def with_units_row(text):
    names, rest = text.split("\n", 1)
    parts = [re.fullmatch(r"(.+?)(?:_(min|s|um))?", name) for name in names.split(",")]
    return "\n".join([*(",".join(part[i] or "" for part in parts) for i in (1, 2)), rest])


SPELLINGS = {
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "old mac": lambda text: text.replace("\n", "\r"),
    "no last newline": str.rstrip,
    "tabs": lambda text: text.replace(",", "\t"),
    "spaces": lambda text: "# " + text.replace(",", "  "),
    "space after comma": lambda text: text.replace(",", ", "),
    "decimal comma": lambda text: text.replace(",", ";").replace(".", ","),
    "decimal comma and tabs": lambda text: text.replace(",", "\t").replace(".", ","),
    "quoted decimal comma": each_line(lambda s: f'"{s}"'.replace(",", '","').replace(".", ",")),
    "trailing separator": each_line(lambda line: line + ","),
    "reversed columns": each_line(lambda line: ",".join(reversed(line.split(",")))),
    "titles": lambda text: "Experiment 3, day 2\nTime,12:30\n,,,\n" + text,
    "sep line": lambda text: "sep=,\n" + text,
    "empty rows": lambda text: text.replace("\n", "\n,,,\n  \n"),
    "capitals": header(str.upper),
    "brackets": header(lambda line: re.sub("_(min|s|um)", r" [\1]", line).replace("um", "µm")),
    "wrapped header": header(lambda line: re.sub("time_(min|s)", r'"time\n(\1)"', line)),
    "units row": with_units_row,
    "typographic minus": lambda text: text.replace("-", "\N{MINUS SIGN}"),
}


@pytest.fixture
def write(tmp_path):
    return lambda content, **how: samples.text(tmp_path / "table.csv", content, **how)


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_positions_do_not_depend_on_spelling(write, spelling):
    found = read_sightings(write(SPELLINGS[spelling](PLAIN)))
    expected = np.column_stack([SPOTS.frame / 2, SPOTS.x, SPOTS.y, SPOTS.track])
    np.testing.assert_array_equal(found.to_numpy(float), expected)


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_traces_do_not_depend_on_spelling(write, spelling):
    found = calcium.read(write(SPELLINGS[spelling](PLAIN_TRACES)))
    assert sorted(map(str.lower, found.names)) == ["a", "b", "c"]
    np.testing.assert_allclose(found.traces[np.argsort(found.names)], TRACES)
    assert found.rate_hz == pytest.approx(20)


ENDINGS = {
    "ordinary": "",
    "blank lines": "\n,,,\n\t\n```\n",
    "lost cell": "NaN,NaN,NaN,NaN\n\n1,2,3,4\n",
    "labels like numbers": "1,2,3,1.1\n1,2,3,1.10\n",
    "labels in words": "1,2,3,007\n1,2,3,a\n",
    "word": "\n1,far,3,4\n",
    "wide row": "1,2,3,4,5\n",
    "wrapped cell": '1,2,3,"a\nb"\n1,,3,4\n',
    "wrapped label": '1,2,3,"a\r\n\r\nb"\n\n1,2,3,a b\n',
    "stray quotes": '1,2,3,5"\n1,2,3,"a\nb"\n1,2,3,6"\n1,,3,4\n',
    "cut off": "1,2,3",
}


@pytest.mark.parametrize(
    ("spelling", "ending"),
    [*((name, "ordinary") for name in SPELLINGS), *(("capitals", name) for name in ENDINGS)],
)
def test_a_long_file_reads_the_same_by_the_quick_way(write, monkeypatch, spelling, ending):
    path = write(SPELLINGS[spelling](PLAIN + PLAIN.split("\n", 1)[1] * 90 + ENDINGS[ending]))

    def outcome():
        with warnings.catch_warnings(record=True, action="always") as caught:
            try:
                return read_positions(path).to_csv(), [str(w.message) for w in caught]
            except ValueError as refusal:
                return str(refusal)

    quick = outcome()
    monkeypatch.setattr("cytobayes._io.tables.text.read_directly", lambda *_: None)
    assert quick == outcome()


@pytest.mark.parametrize("spelling", ["windows", "wrapped header", "titles"])
def test_stray_bytes_and_wrapped_cells_do_not_need_the_slow_way(write, monkeypatch, spelling):
    monkeypatch.delattr("cytobayes._io.tables.text.parse_text")
    rows = "time_min,x,y,track\n" + '0,1,2,"a\nb"\n0,1,2,\udce9\n0,1,2,\udce8\n' * 200
    (path := write("")).write_bytes(SPELLINGS[spelling](rows).encode(errors="surrogateescape"))
    assert read_positions(path).track.tolist() == ["a b", r"\xe9", r"\xe8"] * 200


def test_micro_sign_of_a_windows_code_page_is_not_lost(write):
    path = write(PLAIN.replace("_um", " (µm)"), encoding="cp1252")
    assert read_positions(path).attrs["units"] == {"time": "min", "x": "µm", "y": "µm"}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "the file is empty"),
        ("time,x,y\n", "no rows of numbers"),
        ("title\n\ntime,x,y\n0,1,2\n\n1,abc,3\n", "line 6: 'x' is 'abc'"),
        ("time,x,y\n#DIV/0!,#REF!,#REF!\n1,2,3\n", "line 2: 'time' is '#DIV/0!'"),
        ("time,x,y\n0,1,2\n1,,3\n", "line 3: 'x' has no value"),
        ("time,x,y\n0,1,2\n1,inf,3\n", "line 3: 'x' is infinite"),
        ("time\tx\ty\n0\t1,234\t2\n", "line 2: 'x' is '1,234'.*decimals or thousands"),
        ("time;x;y\n0,5;1.234;2,5\n", "line 2: 'x' is '1.234'.*one decimal mark"),
        ("time;x;y\n0,5;1.234,5;2,5\n", "line 2: 'x' is '1.234,5'"),
        ("time,x,y\n0,1,5,2,5\n", "line 2 has more fields"),
        ("time,x,y\n" + "0,1,2\n" * 300 + "\n0,1,2,3\n", "line 303 has 4 fields"),
        ('time,x,y\n0,1,2\n\n1,"2,3\n', "line 4 opens a quote"),
        ("time,x,y,track\n0,1,2,1\n1,2,3", "line 3 stops short"),
        ("time,x,X,y\n0,1,2,3\n", "columns 2 and 3.*keep one"),
        ("time,x,y\n0,1\0\0,2\n", "not UTF-8 text"),
        ("a,b\n1,2\n", "no positions in its columns \\('a', 'b'\\)"),
        ("time,distance\n1,\n", "'distance' has no values"),
        ("x,y\n1,2\n", "no times"),
        ("animal,time,x,y\na,0,1,2\na,1,1,2\nTotal,1,2,4\n", "line 4 is headed 'Total'"),
    ],
)
def test_a_refusal_names_the_file_and_the_cause(write, content, cause):
    with pytest.raises(ValueError, match=f"table.csv: .*{cause}"):
        read_positions(write(content))


def test_a_decimal_comma_far_down_a_table_is_read(write):
    found = read_positions(write("time;x;y\n" + "0;1;2\n" * 300 + "1;1,5;2\n"))
    assert found.x.iloc[-1] == 1.5


def test_labels_are_kept_as_typed(write):
    found = read_positions(write("time,x,y,track\n0,1,2,1.1\n0,1,2,1.10\n0,1,2,None\n"))
    assert found.track.tolist() == ["1.1", "1.10", pd.NA]


@pytest.mark.parametrize("suffix", [".xlsx", ".xls"])
def test_the_sheet_with_a_table_is_read_and_two_are_refused(tmp_path, suffix):
    rows = [["Results"], [], ["frame", "x", "y"], [0, 1.5, "2.5"], [1, 3, 4]]
    path = samples.workbook(tmp_path / f"book{suffix}", {"Notes": [["hello"]], "Data": rows})
    assert read_positions(path).to_numpy().tolist() == [[0, 1.5, 2.5], [1, 3, 4]]
    with pytest.raises(ValueError, match="several sheets \\(A, B\\)"):
        read_positions(samples.workbook(path, {"A": rows, "B": rows}))
    with pytest.raises(ValueError, match="sheet 'A', row 6: 'x' is 'lost'"):
        read_positions(samples.workbook(path, {"A": [*rows, [2, "lost", 1]]}))


def test_text_that_imagej_named_xls_is_read_as_text(tmp_path):
    path = samples.text(tmp_path / "Results.xls", samples.MULTI_MEASURE.replace(",", "\t"))
    np.testing.assert_allclose(calcium.read(path).traces, TRACES)


@pytest.mark.parametrize("read", [read_positions, calcium.read])
def test_absent_and_oversized_files_are_refused(write, tmp_path, monkeypatch, read):
    with pytest.raises(ValueError, match="absent.csv: no such file"):
        read(tmp_path / "absent.csv")
    monkeypatch.setattr(errors, "MAX_BYTES", 10)
    with pytest.raises(ValueError, match="the limit is"):
        read(write(PLAIN))
