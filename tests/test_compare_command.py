import json
import re

import numpy as np
import pandas as pd
import pytest
from conftest import load
from sklearn.datasets import dump_svmlight_file

import linclf_opt as lo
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


NUMBERED = FRAME.assign(kind=y)
IDS = np.arange(30) * 37 % 101 + 9000
ARFF = "% Iris\n@RELATION iris\n" + "".join(f"@attribute {name} real\n" for name in "abcd")
ARFF += "@attribute kind {one,two,three}\n@data\n" + CLEAN.partition("\n")[2]
UNHINTED = {
    **{
        name: FRAME.assign(**{name: IDS})[[name, *FRAME]].to_csv(index=False)
        for name in ("Id", "row.names", "编号", "patient_id")
    },
    "an identifier at the end": FRAME.assign(ID=IDS).to_csv(index=False),
    "labels in other spellings": CLEAN.replace("one", "One", 1)
    .replace("two", "two.", 2)
    .replace("three", "ｔhree", 1),
    "doubled tabs": FRAME.to_csv(index=False, sep="\t").replace("\t", "\t\t", 17),
    "doubled tabs and no header": FRAME.to_csv(index=False, header=False, sep="\t").replace(
        "\t", "\t\t", 9
    ),
    "no heading for the class": CLEAN.replace(",kind", "", 1),
    "an empty heading for the class": CLEAN.replace("kind", "", 1),
    "no heading for a first class column": FRAME[["kind", *"abcd"]]
    .to_csv(index=False)
    .replace("kind", "", 1),
    "ARFF": ARFF,
}


def read(text, folder, **options):
    (path := folder / "data.txt").write_bytes(text.encode(options.get("encoding", "utf-8")))
    return load_file(str(path), **options)


@pytest.mark.parametrize("way", UNHINTED)
def test_a_file_needs_no_hint_to_read_like_a_clean_one(way, tmp_path):
    data = read(UNHINTED[way], tmp_path)
    assert np.array_equal(data.X, X) and list(data.y) == list(FRAME.kind)


def test_numbered_labels_in_any_format(tmp_path):
    dump_svmlight_file(X, 10 * y, str(tmp_path / "iris.svm"), zero_based=False)
    np.savetxt(tmp_path / "iris.dat", np.c_[X, 10 * y])
    unheaded = read(NUMBERED.assign(kind=10 * y).to_csv(index=False).replace(",kind", ""), tmp_path)
    for data in (
        load_file(str(tmp_path / "iris.svm")),
        load_file(str(tmp_path / "iris.dat"), "5"),
        unheaded,
    ):
        assert np.array_equal(data.X, X) and list(data.y) == [str(10 * k) for k in y]


def test_true_and_false_are_a_feature_beside_a_heading_that_says_target(tmp_path):
    data = read(
        FRAME.drop(columns="kind").assign(big=X[:, 0] > 6, target=y).to_csv(index=False), tmp_path
    )
    assert np.array_equal(data.X, np.c_[X, X[:, 0] > 6]) and data.label == "target"


@pytest.mark.parametrize(
    ("text", "message", "remedy"),
    [
        (
            FRAME.assign(sick=y % 2).to_csv(index=False),
            "'kind'. or column 6 .'sick'",
            {"label": "sick", "ignore": ["kind"]},
        ),
        (FRAME.rename_axis("Nummer").to_csv(), "may only number the rows", {"ignore": ["1"]}),
        (FRAME.set_axis(IDS).to_csv(header=False), "may only number the rows", {"ignore": ["1"]}),
        (CLEAN.replace("one", "A").replace("two", "a"), "one class or two", {"exact_labels": True}),
        (CLEAN + "1,?,3,4,one\n1,2,3,4,NA\n", "row 32, column 2", {"drop_missing": True}),
        (ARFF + "1,?,3,4,one\n", "row 31, column 2", {"drop_missing": True}),
    ],
    ids=range(6),
)
def test_an_ambiguous_file_names_the_cause_and_the_remedy(text, message, remedy, tmp_path):
    with pytest.raises(lo.InputError, match=message):
        read(text, tmp_path)
    assert np.array_equal(read(text, tmp_path, **remedy).X, X)


@pytest.mark.parametrize("encoding", ["gbk", "utf-16"])
def test_another_encoding_can_be_named(encoding, tmp_path, command):
    assert "甲" in read(CLEAN.replace("one", "甲"), tmp_path, encoding=encoding).y
    assert "--encoding" in command("compare", "fisher", tmp_path / "data.txt").stderr


def test_compare_prints_the_answer(tmp_path, command):
    (path := tmp_path / "line.csv").write_text("height,label\n0,low\n1,low\n3,up\n4,up\n")
    text = command("compare", "least-squares", path, "--answer").stdout
    assert "0 or more means up" in text and re.search(r"height +0.6\n\(bias\) +-1.2", text)
    result = command("compare", "svdd", path, "--set", "C=1", "--answer", "--json")
    answer = json.loads(result.stdout)["answer"]
    assert [*answer["center"], answer["radius"]] == pytest.approx([2, 2])
