import json

import numpy as np
import pandas as pd
import pytest
from conftest import load

from linclf_opt.cli.datasets import load as load_file
from linclf_opt.methods.catalogue import METHODS

X, y = (part[::5] for part in load("iris"))
FRAME = pd.DataFrame(X, columns=list("abcd")).assign(kind=np.array(["one", "two", "three"])[y])
CLEAN = FRAME.to_csv(index=False)

SAVED = {
    "semicolons and decimal commas": FRAME.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": FRAME.to_csv(index=False, decimal=","),
    "tabs": FRAME.to_csv(index=False, sep="\t"),
    "spaces": FRAME.to_csv(index=False, sep=" "),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n,,,,\n\n", 3),
    "title": "Iris, 1936,,,\nMeasured in cm\n\n" + CLEAN,
    "no header": FRAME.to_csv(index=False, header=False),
    "title and no header": "Iris\n" + FRAME.to_csv(index=False, header=False),
    "no header, decimal commas": FRAME.to_csv(index=False, header=False, sep=";", decimal=","),
    "pandas index": FRAME.to_csv(),
    "pandas index, saved twice": FRAME.reset_index(names="Unnamed: 0").to_csv(),
    "R row names": FRAME.set_axis(range(1, 31)).to_csv(index_label=False, quoting=2),
    "numbers as headings": FRAME.set_axis([2020, 2021, 2022, 2023, "kind"], axis=1).to_csv(
        index=False
    ),
    "numbers as headings, in capitals": CLEAN.replace("a,b,c,d,kind", "400,410,420,430,Kind"),
    "an unnamed feature": CLEAN.replace("a,b", ",b", 1),
    "numpy's header": "# " + FRAME.to_csv(index=False, sep=" "),
    "trailing delimiter": CLEAN.replace("\n", ",\n"),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_file_as_people_save_it_reads_like_a_clean_one(way, tmp_path):
    (path := tmp_path / "data.csv").write_bytes(SAVED[way].encode())
    data = load_file(str(path), "kind")
    assert np.array_equal(data.X, X) and list(data.y) == list(FRAME.kind)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("3.9", "", 1), "row 3, column 2 ('b') is missing"),
        (CLEAN.replace("3.9", "oops", 1), "'oops' in row 3, column 2"),
        (CLEAN.replace("5.1", "inf", 1), "'inf' in row 2, column 1"),
        (CLEAN.replace("3.9", "3,9", 1), "Row 3 has 6 cells"),
        (CLEAN.replace(",one", "", 1), "label in row 2"),
        ('a,kind\n"1,234",x\n"5,678",y\n12,x\n', "thousands"),
        ("a;kind\n900;x\n1.011;y\n", "--decimal-point"),
        ("a\tkind\n900\tx\n1.011\ty\n", "--decimal-point"),
        ("a;b;kind\n1,5;1.234;x\n2,5;7,1;y\n", "'1.234' in row 2"),
        ("a,kind\n", "no rows"),
        (CLEAN.replace(",two", ',"two', 1), "Row 12 has an unpaired quotation mark"),
        (CLEAN.replace("5.1,3.5,1.4,0.2", ",,,", 1), "row 2, column 1 ('a') is missing"),
        (CLEAN.replace("5.1,3.5,1.4,0.2", "w,x,y,z", 1), "'w' in row 2"),
        ("", "no rows"),
        (CLEAN.replace("kind", "sort"), "no column 'kind'"),
    ],
)
def test_a_bad_file_gets_its_row_and_column(text, message, tmp_path, command):
    (path := tmp_path / "data.csv").write_text(text)
    result = command("compare", "fisher", path, "--label", "kind")
    assert result.exit_code == 2 and message in result.stderr


@pytest.mark.parametrize(("mark", "delimiter"), [(".", ";"), (",", "\t")])
def test_an_ambiguous_decimal_mark_can_be_named(mark, delimiter, tmp_path):
    (path := tmp_path / "data.csv").write_text(f"a{delimiter}kind\n1{mark}011{delimiter}y\n")
    assert load_file(str(path), decimal=mark).X.tolist() == [[1.011]]


@pytest.mark.parametrize("method", METHODS, ids=lambda method: method.name)
def test_defaults_need_no_further_flag(method, command):
    assert method.name in command("list").stdout
    result = command("compare", method.name, "iris", "--time-limit", 2, "--json")
    assert result.exit_code == 0 and json.loads(result.stdout)["agree"]


def test_the_main_job(command):
    result = command("compare", "svdd", "wine", "--classes", "class_0", "--set", "C=0.1")
    assert result.exit_code == 0
    assert "59 of 178 rows" in result.stdout and "163821.78" in result.stdout


def test_no_verified_answer_exits_1(command):
    arguments = "svdd wine --classes class_0 --as-written --solver SCS --time-limit 0.1"
    assert command("compare", *arguments.split()).exit_code == 1


@pytest.mark.parametrize(
    "arguments",
    [
        "nope iris",
        "svdd nope.csv",
        "svdd iris --set C=-1",
        "svdd iris --set C",
        "svdd iris --set nope=1",
        "fisher iris --set C=1",
        "svdd iris --classes nope",
        "svdd iris --solver nope",
    ],
)
def test_bad_input_exits_2(arguments, command):
    result = command("compare", *arguments.split())
    assert result.exit_code == 2 and result.stderr.startswith("error:")
