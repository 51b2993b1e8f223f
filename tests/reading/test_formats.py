"""One table, saved by R, pandas and pyreadstat in each format, against its CSV file."""

import bz2
import gzip
import io
import lzma
import shutil
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest
from pandas.testing import assert_frame_equal
from pyarrow import feather

from revimp import InputError, read_table
from revimp.reading import fetch, unpack
from revimp.reading.read import as_if_read

CSV = """id,x,gaps,size,town,day
1,1.5,3,small,Zürich,2024-01-31
2,-0.25,,large,,1960-02-29
3,1e-10,5,,Bern,
4,8,6,medium,Bern,2024-03-01
"""
LEVELS = ["small", "medium", "large"]
ARFF = """% a comment, with a comma
@RELATION\ttest
@attribute id integer
@attribute 'x' INTEGER
@attribute gaps real
@attribute size {tiny, small, 'medium', large}
@attribute town string
@attribute day date "yyyy-MM-dd"
@data
1,1.5,3,small,Zürich,2024-01-31
2,-0.25,?,large,?,1960-02-29
3,1e-10,5,?,Bern,?
4,8,6,medium,'Bern',2024-03-01
"""
R = """
d <- read.csv("t.csv", na.strings = "", encoding = "UTF-8")
d$id <- 1:4; d$day <- as.Date(d$day); d$size <- factor(d$size, c("small", "medium", "large"), ordered = TRUE)
for (packing in c("gzip", "bzip2", "xz")) saveRDS(d, paste0(packing, ".rds"), compress = packing)
saveRDS(d, "plain.rds", compress = FALSE); saveRDS(d, "ascii.rds", ascii = TRUE); save(d, file = "v2.rda", version = 2)
fit <- lm(x ~ id, d); f <- function(a) a + 1; save(fit, d, f, file = "workspace.RData")
tibble <- structure(d, class = c("tbl_df", "tbl", "data.frame")); tibble$x <- matrix(d$x)
tibble$day <- as.POSIXct(d$day); tibble$town <- iconv(d$town, "UTF-8", "latin1"); saveRDS(tibble, "tibble.rds")
tibble$size <- structure(c(1, 3, 9, 2), labels = c(small = 1, medium = 2, large = 3, refused = 9), na_values = 9,
                         class = c("haven_labelled_spss", "haven_labelled")); saveRDS(tibble, "haven.rds")
parts <- list(train = d, test = d[1:2, ]); save(mtcars, parts, file = "several.rda")
saveRDS(as.matrix(mtcars), "matrix.rds"); write.csv(mtcars, "mtcars.csv")
saveRDS(data.frame(a = as.character(c(2.5, NA)), b = as.character(c(NA, 7L)), c = c(TRUE, NA), d = 2:1), "odd.rds")
saveRDS(structure(list(id = 1:2e9), class = "data.frame", row.names = c(NA, -2e9L)), "endless.rds")
saveRDS(fit$coefficients, "vector.rds"); d$id <- I(list(1, 2, 3, 4:5)); saveRDS(d, "nested.rds")
"""


@pytest.fixture
def expected(read):
    frame = read(CSV)
    return frame.assign(size=pd.Categorical(frame["size"], LEVELS))


@pytest.fixture(scope="module")
def saved_by_r(tmp_path_factory):
    if not shutil.which("Rscript"):
        pytest.skip("needs R")
    folder = tmp_path_factory.mktemp("r")
    (folder / "t.csv").write_text(CSV, encoding="utf-8")
    subprocess.run(["Rscript", "-"], input=R, text=True, cwd=folder, check=True)
    return folder


def zipped(**files):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def test_tables_saved_by_r(saved_by_r, expected):
    names = ["gzip", "bzip2", "xz", "plain", "ascii", "tibble", "haven"]
    for name in [*(f"{name}.rds" for name in names), "v2.rda", "workspace.RData"]:
        assert_frame_equal(read_table(saved_by_r / name), expected, obj=name)


def test_members_matrices_and_odd_columns_of_r(saved_by_r, expected):
    cars = read_table(saved_by_r / "mtcars.csv")
    assert_frame_equal(read_table(saved_by_r / "several.rda", member="mtcars"), cars)
    assert_frame_equal(read_table(saved_by_r / "matrix.rds"), cars)
    assert_frame_equal(read_table(saved_by_r / "several.rda", member="parts$train"), expected)
    odd = read_table(saved_by_r / "odd.rds").fillna("").to_dict("list")
    assert odd == {"a": ["2.5", ""], "b": ["", "7"], "c": ["TRUE", ""], "d": [2, 1]}


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("several.rda", r"several tables: 'mtcars', 'parts\$train', 'parts\$test'. Set member"),
        ("endless.rds", "which is the limit"),
        ("vector.rds", "no data frame"),
        ("nested.rds", "column 'id' does not hold single values"),
    ],
)
def test_refusals_of_r_files(saved_by_r, name, message):
    with pytest.raises(InputError, match=message):
        read_table(saved_by_r / name)


def with_codes(frame):
    codes = frame["size"].cat.codes.replace(-1, np.nan) + 1.0
    return frame.assign(size=codes, day=frame["day"].dt.as_unit("ns"))  # older pyreadstat writes no other unit


LABELS = {"size": dict(enumerate(LEVELS, 1))}
WRITERS = {
    "feather": lambda frame, path: frame.to_feather(path),
    "feather zstd": lambda frame, path: frame.to_feather(path, compression="zstd", chunksize=2),
    **{
        f"stata {version}": lambda frame, path, version=version: frame.to_stata(
            path, write_index=False, version=version
        )
        for version in (114, 117, 118)
    },
    "dta": lambda frame, path: pyreadstat.write_dta(with_codes(frame), path, variable_value_labels=LABELS),
    "sav": lambda frame, path: pyreadstat.write_sav(with_codes(frame), path, variable_value_labels=LABELS),
    "zsav with a declared gap": lambda frame, path: pyreadstat.write_sav(
        with_codes(frame).fillna({"gaps": -99}),
        path,
        compress=True,
        variable_value_labels=LABELS,
        missing_ranges={"gaps": [-99]},
    ),
    "arff": lambda _, path: path.write_text(ARFF, encoding="utf-8-sig", newline="\r\n"),
}


@pytest.mark.parametrize("form", WRITERS)
def test_stored_table_equals_its_csv(read, expected, tmp_path, form):
    WRITERS[form](expected, tmp_path / "saved")
    assert_frame_equal(read_table(tmp_path / "saved"), expected)
    whole = (tmp_path / "saved").read_bytes()
    with pytest.raises(InputError, match=r"damaged|mistake"):
        read(whole[: -30 if form == "arff" else len(whole) * 9 // 10])


@pytest.mark.parametrize("version", [5, 8])
def test_sas_transport(read, tmp_path, version):
    pyreadstat.write_xport(read(CSV), tmp_path / "saved", file_format_version=version)
    assert_frame_equal(read_table(tmp_path / "saved"), read(CSV))


def test_partly_labelled_numbers_stay_numbers(tmp_path):
    labels = {"agree": {1: "not at all", 5: "fully"}, "job": {1: "other", 2: "clerk", 3: "other"}}
    frame = pd.DataFrame({"agree": [1, 3, 5], "job": [3, 2, 1]})
    pyreadstat.write_sav(frame, tmp_path / "saved", variable_value_labels=labels)
    frame = read_table(tmp_path / "saved")
    assert frame.to_dict("list") == {"agree": [1, 3, 5], "job": ["other (3)", "clerk", "other (1)"]}
    assert "1 is 'not at all'" in frame.attrs["notes"][0]


def test_nominal_and_sparse_arff(read):
    head = "@relation r\n@attribute a {y,n}\n@attribute b {u,v}\n@data\n"
    assert read(head + "n,u\ny,v\n").to_dict("list") == {"a": ["n", "y"], "b": ["u", "v"]}
    assert read(head + "{0 n}\n{1 v}\n").to_dict("list") == {"a": ["n", "y"], "b": ["u", "v"]}
    with pytest.raises(InputError, match="line 6: this ARFF file has a mistake"):
        read(head + "n,u\nmaybe,v\n")


@pytest.mark.parametrize(
    "pack",
    [
        bz2.compress,
        lzma.compress,
        lambda data: zipped(**{"d/t.csv": data, "README.txt": "Hi", "__MACOSX/d/._t.csv": "x", "t.names": "a"}),
        lambda data: zipped(**{"t.csv.gz": gzip.compress(data)}),
    ],
    ids=["bz2", "xz", "zip", "gzip in zip"],
)
def test_packed_tables(read, monkeypatch, pack):
    assert_frame_equal(read(pack(CSV.encode())), read(CSV))
    with pytest.raises(InputError, match="cut off"):
        read(pack(CSV.encode())[:-9])
    monkeypatch.setattr(unpack, "_KEPT_WHILE_MEASURING", 50)
    assert_frame_equal(read(pack(CSV.encode())), read(CSV))
    monkeypatch.setattr(fetch, "MAX_BYTES", 2000)
    with pytest.raises(InputError, match="unpacked, it is larger than the limit"):
        read(pack(CSV.encode() * 100))


def test_one_of_several_files_in_a_zip(read):
    archive = zipped(**{"d/train.csv": CSV, "d/test.csv": "a\n1\n"})
    for member in ("d/train.csv", "train.csv", "train"):
        assert len(read(archive, member=member)) == 4
    with pytest.raises(InputError, match=r"several tables: 'd/train.csv', 'd/test.csv'. Set member"):
        read(archive)
    with pytest.raises(InputError, match=r"Did you mean 'd/train.csv'"):
        read(archive, member="d/trian.csv")
    with pytest.raises(InputError, match="packed more than 3 times"):
        read(gzip.compress(gzip.compress(gzip.compress(gzip.compress(CSV.encode())))))


@pytest.mark.parametrize("form", ["zeros in feather", "zeros in sav", "a long level in parquet"])
def test_the_size_limit_applies_to_the_table_in_memory(tmp_path, monkeypatch, form):
    path, zeros = tmp_path / "saved", pd.DataFrame({"a": np.zeros(5000)})
    if "feather" in form:
        zeros.to_feather(path)
    elif "sav" in form:
        pyreadstat.write_sav(zeros, path, compress=True)
    else:
        pd.DataFrame({"a": ["x" * 1000] * 100}).to_parquet(path)
    monkeypatch.setattr(fetch, "MAX_BYTES", 20_000)
    with pytest.raises(InputError, match="unpacked, it is larger than the limit"):
        read_table(path)


def test_a_frame_of_the_caller(expected):
    odd = expected.astype({"id": "Int8", "gaps": "Int64", "town": "string"}).set_axis(list("abcd"))
    assert_frame_equal(as_if_read(odd.assign(day=odd["day"].dt.tz_localize("UTC"))), expected)
    with pytest.raises(InputError, match="column 0 holds values of several types"):
        as_if_read(pd.DataFrame([[1], ["a"]]))


def test_libraries_load_only_when_needed(tmp_path):
    (tmp_path / "t.csv").write_text(CSV, encoding="utf-8")
    code = """
import sys
from revimp.reading.printed import read_printed
read_printed("t.csv")
assert not {"numpy", "pandas", "pyarrow"} & set(sys.modules)
from revimp import read_table
read_table("t.csv")
assert not {"rdata", "pyreadstat", "arff", "pyarrow.parquet"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)


def test_durations_are_days_and_intervals_are_refused(read):
    frame = pd.DataFrame({"stay": pd.to_timedelta([36, None], "h"), "age": [20, 70]})
    assert read(frame.to_parquet())["stay"].fillna(-1).tolist() == [1.5, -1]
    bands = pa.DictionaryArray.from_arrays([0, 0], pa.array([{"left": 0, "right": 99}]))  # as pandas.cut gives
    file = io.BytesIO()
    feather.write_feather(pa.table({"age": bands}), file)
    with pytest.raises(InputError, match=r"column 'age' holds .* not single values"):
        read(file.getvalue())
