"""Files as people save them give the clean result, or one line that names the cause."""

import numpy as np
import pytest

from reprobayes import reading
from reprobayes.reading import read_column

Y = [0.2, 12.5, 3.0]


@pytest.fixture
def read(tmp_path):
    def read(content, *args):
        path = tmp_path / "data.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_column(path, *args)

    return read


@pytest.mark.parametrize(
    ("text", "column"),
    [
        ("id,time\n1,0.2\n2,12.5\n3,3\n", "time"),
        ("id;time\n1;0,2\n2;12,5\n3;3\n", "time"),
        ("id\ttime\n1\t0,2\n2\t12,5\n3\t3", "time"),
        ('id,time\n1,"0,2"\n2,"12,5"\n3,3\n', "time"),
        ("\ufefftime,id\r\n0.2,1\r\n12.5,2\r\n3,3\r\n", "time"),
        ("id,  TIME \r1, 0.2\r2, 12.5\r3, 3\r", " Time"),
        ("Trial 4; times, in hours\n\nid,time\n1,0.2\n2,12.5\n3,3\n", "time"),
        ("Time,,\nYear,2024,\n,,\nid,time,x\n1,0.2,a\n2,12.5,b\n3,3,c\n", "time"),
        ("Time, 2024\nid,time\n1,0.2\n2,12.5\n3,3\n", "time"),
        ("Leeds, May\nBy A, B\nsite, ward;time\na;0,2\nb;12,5\nc;3,0\n", "time"),
        (",time\na,0.2\ntime,12.5\nc,3\n", "time"),
        ("id,time\n1,0.2,\n2,12.5,\n3,3,\n", "time"),
        ('tags,time\na;b,0.2\n"c;\nd",12.5\ne;f,3\n', "time"),
        ("site,2024\na,0.2\nb,12.5\nc,3\n", "2024"),
        ("time,time\n7,0.2\n8,12.5\n9,3\n", "2"),
        ("a,0.2\nb,12.5\nc,3\n", "2"),
        ("0.2\n12.5\n3\n", None),
        (".2\n+1.25E1\n3.\n", None),
        ("time\n0,2\n12,5\n3\n", None),
        ("time, h\n0,2\n12,5\n3\n", "time, h"),
        ("Times, in hours\ntime\n0.2\n12.5\n3\n", None),
        ("2024 trial\ntime\n0,2\n12,5\n3,0\n", "time"),
        (";time\n;0,2\n;12,5\n;3\n", None),
    ],
)
def test_saved_forms_give_the_clean_values(read, text, column):
    assert read(text, column).values.tolist() == Y


@pytest.mark.parametrize(
    ("text", "column", "message"),
    [
        ("id,y\n1,3\n2,<0.2\n", "y", "row 3: '<0.2' is not a number"),
        ("y\n<0.2\n3\n4\n", None, "row 2: '<0.2'"),
        ("<0.2\n3\n4\n", None, "row 1: '<0.2'"),
        ("NA\n3\n4\n", None, "row 1: 'NA'"),
        ("y\ntrace\n3\n4\n", None, "row 2: 'trace'"),
        ("Lead in water\n\nlead level\nbelow 0.2\n3\n4\n", None, "row 4: 'below 0.2'"),
        ("id,y\n1,3.5\nid,y\n2,4.5\n", "y", "row 3: 'y'"),
        ("y\n3\nnan\n", "y", "row 3: 'nan'"),
        ("y\n3\n1_000\n", "y", "row 3: '1_000'"),
        ("y\n3\n5%\n", "y", "row 3: '5%'"),
        ("y\n3\n1e999\n", "y", "row 3: .* too large"),
        ("y\n3.5\n1.2.2024\n", "y", "row 3: '1.2.2024'"),
        ('y\n3\n"4\n5"\n', "y", "row 3"),
        ("y\n1,5\n2.5\n3,5\n", "y", "row 2: .*--decimal"),
        ("a,b\n1,2\n", "c", "no column is named 'c'; .* 'a', 'b'"),
        ("A title\na,b\n1,2\n3,4\n", None, "several columns; .* 'a', 'b'"),
        ("1.5,2.5\n3.5,4.5\n", None, "several columns; .* '1', '2'"),
        ("y,Y\n1,2\n", "y", "row 1: 'y' could mean two columns"),
        ("id,1,2\n7,8,9\n", "1", "row 1: '1' could mean two columns"),
        ("weight, kg\n3,5\n4,2\n", "weight", "one number or two"),
        ("id,y\n1,2.5\n2,3,5\n3,4\n", "y", "row 3 has 3 cell"),
        ("id,y\n1,2,5\n2,3,5\n", "y", "row 2 has 3 cell"),
        ("id,y,z\n1,2,3\n4,5\n6,7,8\n", "y", "row 3 has 2 cell"),
        ("id,y\na,2\nb,3\nTotal,5\n", "y", "row 4 is labelled as a total"),
        ("id,y\nMean:,2.5\na,2\nb,3\n", "y", "row 2 is labelled as a total"),
        ("y\n0.1\n0.2\n0.7\n1.3\n\n2.3\n", "y", "row 7 is the sum"),
        ('y,note\n1,"open\n2,b\n3,c\n', "y", "row 2 has a stray quotation mark"),
        ("", None, "no numbers"),
        ("a,b\n1,\n", "b", "no numbers"),
        ("y\n1\n".encode("utf-16"), "y", "not UTF-8"),
    ],
)
def test_doubtful_files_are_refused_in_one_line(read, text, column, message):
    with pytest.raises(ValueError, match=message) as caught:
        read(text, column)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("text", "column", "point", "comma"),
    [
        ("y\n1,234\n987\n", "y", [1234, 987], [1.234, 987]),
        ('x,y\na,"1,234"\nb,"2,500"\n', "y", [1234, 2500], [1.234, 2.5]),
        ("x;y\na;1.234\nb;2.500\n", "y", [1.234, 2.5], [1234, 2500]),
        ("x\ty\n0,5\t1.234\n0,7\t2.500\n", "y", [1.234, 2.5], [1234, 2500]),
        ("1.234\n987\n", None, [1.234, 987], [1234, 987]),
        ("3,5\n4,25\n", "1", [3, 4], [3.5, 4.25]),
    ],
)
def test_an_ambiguous_mark_must_be_settled(read, text, column, point, comma):
    with pytest.raises(ValueError, match="--decimal"):
        read(text, column)
    assert read(text, column, ".").values.tolist() == point
    assert read(text, column, ",").values.tolist() == comma


def test_plain_forms_need_no_option(read):
    assert read("1.234\n2.500\n").values.tolist() == [1.234, 2.5]
    assert read("id, y\n1,3\n2,5\n", "y").values.tolist() == [3, 5]
    assert read("1\n2\n3\n").values.tolist() == [1, 2, 3]
    assert read("y\n−1.5\n1e-200\n").values.tolist() == [-1.5, 1e-200]


def test_empty_cells_are_counted_and_rows_kept(read):
    column = read("A title\nid, Time\n1,2.5\n\n2,\n,\n3,4\n", "time")
    assert (column.name, column.skipped) == ("Time", 3)
    assert (column.values.tolist(), column.rows.tolist()) == ([2.5, 4], [3, 7])


def test_a_long_file_is_read_to_the_last_bit(read):
    y = np.random.default_rng(0).lognormal(0, 20, 20_000).tolist()
    assert read("y\n" + "\n".join(map(repr, y)).replace(".", ",")).values.tolist() == y


def test_size_limits(read, monkeypatch):
    monkeypatch.setattr(reading, "MAX_VALUES", 3)
    assert len(read("y\n1\n\n2\n4\n").values) == 3
    with pytest.raises(ValueError, match="row 5: the limit is 3 values"):
        read("y\n1\n2\n4\n5\n")
    monkeypatch.setattr(reading, "MAX_BYTES", 5)
    with pytest.raises(ValueError, match="larger than the limit"):
        read("y\n1\n2\n4\n")
