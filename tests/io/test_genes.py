"""Maps of probes, merged features, lists of features, and reading for a signature."""

import polars as pl
import pytest

from polars_tsp import InputError, TspWarning
from polars_tsp.io import Layout, load, read_features, read_table
from tests.io.study import STUDY, said

PROBES = "probe,s,t,u\np1,1,2,NA\np2,10,NA,NA\np3,4,5,6\np4,7,8,9\n"


@pytest.mark.parametrize(
    ("how", "merged"),
    [("sum", [11, 2, None]), ("mean", [5.5, 2, None]), ("highest", [10, None, None])],
)
@pytest.mark.parametrize(
    "gene_map",
    [
        "p1\tA\np2\tA\np3\tB\np4\t---\n",
        "#ID = probe\nID,Gene title,Gene symbol\np4,,\np3,b,B\np2,a,A\np1,a,A\n",
        "gene,probe\nA,p1\nA,p2\nB,p3\nB,p4\nC,p4\n",
    ],
)
def test_probes_become_genes(save, gene_map, how, merged):
    with pytest.warns(TspWarning, match="1 feature for which `gene_map` has no gene.*'p4'"):
        frame = read_table(
            save(PROBES), features_in_rows=True, gene_map=save(gene_map, "map"), collapse=how
        )
    assert frame.to_dict(as_series=False) == {"sample": list("stu"), "A": merged, "B": [4, 5, 6]}


def test_a_map_keeps_text_and_needs_a_match(save):
    table = save("sample,class,p1,p2\ns,x,1,2\nt,y,3,4\n")
    frame = read_table(table, gene_map=save("probe,gene\np1,A\np2,B\n", "map"))
    assert frame.columns == ["sample", "class", "A", "B"]
    with pytest.raises(InputError, match=r"No feature .* `gene_map`"):
        read_table(table, gene_map=save("probe,gene\nq7,A\nr8,B\n", "map"))


def test_a_number_can_mean_missing(save):
    path = save("sample,dose,a,b\ns,-999,-999.0,1\nt,2,3.5,4\n")
    frame = read_table(path, covariates="dose", missing=[-999])
    assert frame.rows() == [("s", None, None, 1), ("t", 2, 3.5, 4)]


def test_faults_count_only_in_the_needed_genes(save):
    path, layout = save(PROBES.replace("7,", "low,") + "p3,1,1,1\n"), Layout(features_in_rows=True)
    assert load(path, layout, needed=["P1"]).frame["p1"].to_list() == [1, 2, None]
    with said(), pytest.raises(InputError, match="'p4' holds 'low'"):
        load(path, layout, needed=["P4"])


def test_a_file_of_features(save):
    with said() as warnings:
        names = read_features(save("# ours\ngene\nGENB\tx\n\ngena\nTP53\nGENB\n"), STUDY)
    assert names == ["GENB", "GENA"]
    assert "'gena' with 'GENA'" in warnings[0]
    assert "lacks 1 of the 3 names" in warnings[1]
    with pytest.raises(InputError, match="none of the names"):
        read_features(save("TP53\nMYC\n"), STUDY)


def test_a_sheet_gives_the_whole_design(save):
    sheet = "id,days,dead,site,kit,age,sex,donor\n"
    sheet += "t,9,1:DECEASED,a,1,50.5,f,7\ns,30,0:LIVING,b,2,61,m,7\n"
    frame = read_table(
        save("gene,s,t\nKIT,1,2\nB,4,3\n"),
        features_in_rows=True,
        labels=save(sheet, "sheet"),
        target="days",
        event="dead",
        strata=["site", "kit"],
        covariates=["age", "sex"],
        groups="donor",
    )
    assert frame.row(0) == ("s", 30, "0:LIVING", "b", "2", 61.0, "m", "7", 1, 4)
    assert frame.select(pl.selectors.numeric()).columns == ["days", "age", "KIT", "B"]
