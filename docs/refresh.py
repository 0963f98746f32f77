"""Copy the measured tables and the figures from results/ into the docs.

Run `uv run snakemake --cores 2 all extended peers`, then `uv run python docs/refresh.py`. Each
table stands between two comments that name its function here. What was not run is left as it is.
Check the prose beside it by hand.
"""

import re
from pathlib import Path

import pandas as pd
from PIL import Image

DOCS, RESULTS = Path(__file__).parent, Path("results")


def read(study, table="summary"):
    return pd.read_csv(RESULTS / study / f"{table}.csv")


def shown(rows, digits=1, scale=100, estimate="estimate", error="mcse"):
    """Estimates with their Monte Carlo errors in brackets."""
    pairs = zip(scale * rows[estimate], scale * rows[error], strict=True)
    return [f"{value:z.{digits}f} ({mcse:.{digits}f})" for value, mcse in pairs]


def wide(rows, index, columns, **style):
    cells = rows.assign(cell=shown(rows, **style))
    return cells.pivot_table("cell", index, columns, "first", "", sort=False).reset_index()


def published():
    rows = pd.read_csv(RESULTS / "reproduction.csv")
    return pd.DataFrame(
        {
            "Method": rows["method"] + (" − " + rows["baseline"]).fillna(""),
            "Measure": rows["measure"].str.upper(),
            "Published": rows["published"].map(lambda value: f"{100 * value:.2f}"),
            "Ours": shown(rows, 2),
            "Tolerance": rows["tolerance"].map(lambda value: f"{100 * value:.2f}"),
            "Agrees": rows["agrees"].map({True: "yes", False: "**no**"}),
        }
    )


def oracle():
    return wide(read("manet_covariates").query("method == 'oracle'"), "method", "measure", digits=2)


def coefficients():
    rows = read("manet_covariates").query("method == 'manet_cov'")
    rows = rows[rows["measure"].str.match("bias|coverage|empirical_se|model_se|rmse")]
    parts = rows["measure"].str.extract(r"(?P<statistic>.+)_(?P<coefficient>[a-z\d]+_\d)$")
    return wide(rows.join(parts), "coefficient", "statistic", digits=3, scale=1)


def verdicts():
    rows = read("multilevel_delta").query("density == 0.1 and measure == 'interdependent'")
    rows = rows.query("method == 'multilevel'").query("0.33 < delta < 0.34 or delta >= 0.4")
    return pd.DataFrame([shown(rows, 0)], columns=rows["delta"].round(2))


def topologies():
    rows = read("topologies", "differences")
    rows = rows[rows["measure"] == "ari_" + rows["level"]]
    keys = ["level", "topology"]
    best = rows.loc[rows.groupby([*keys, "density"], sort=False)["estimate"].idxmax()]
    cells = [
        f"{gain} at ε = {at:g}" for gain, at in zip(shown(best, 2, 1), best["epsilon"], strict=True)
    ]
    table = best.assign(cell=cells, density="d = " + best["density"].astype(str))
    return table.pivot_table("cell", keys, "density", "first", sort=False).reset_index()


def trade_fair():
    measures = ["whole_answer", "right_count_individuals", "right_count_organizations"]
    rows = read("trade_fair").set_index("measure").loc[[*measures, "interdependent"]]
    return wide(
        rows.query("method.str.startswith('multilevel')").reset_index(), "measure", "method"
    )


def hard_to_infer():
    rows = read("hard_to_infer").query("measure.str.startswith('ari')")
    means = rows.groupby(["method", "measure"], sort=False).agg(
        estimate=("estimate", "mean"), mcse=("mcse", lambda e: (e**2).sum() ** 0.5 / len(e))
    )
    return wide(means.reset_index(), "method", "measure", digits=3, scale=1)


def size_and_power():
    return wide(read("size_and_power").round({"delta": 2}), ["unaffiliated", "measure"], "delta")


def false_verdicts():
    rows = read("false_verdicts").query("measure in ('interdependent', 'rejected')")
    by = rows["method"].map({"multilevel": "ICL", "multilevel_default": "evidence"})
    rows = rows.assign(by=by.where(rows["measure"] == "interdependent", "the test"))
    counts = rows["replicates"].map(" of {:,}".format)
    cells = rows.assign(cell=shown(rows) + counts)
    return cells.pivot_table("cell", "design", "by", "first", sort=False).reset_index()


def samplers():
    rows = read("samplers").query("measure.str.match('bias|coverage')")
    parts = rows["measure"].str.extract(r"(?P<statistic>[a-z]+)_(?P<quantity>.+)")
    index = ["covariates", "statistic", "method"]
    return wide(rows.join(parts), index, "quantity", digits=3, scale=1)


def manet_designs():
    rows = read("manet_designs", "differences").query("measure == 'ari' and weights == 'equal'")
    rows = rows.query("baseline != 'latent_blocks'")
    return wide(rows, ["method", "baseline", "n_events"], "n_actors")


def cluster_choice():
    rows = read("cluster_choice").query("measure != 'n_clusters'")
    rows = rows.assign(data="K = " + rows["n_clusters"].astype(str))
    rows = pd.concat([rows, rows.assign(data="all")])
    means = rows.groupby(["measure", "data", "method"], sort=False).agg(
        estimate=("estimate", "mean"), mcse=("mcse", lambda e: (e**2).sum() ** 0.5 / len(e))
    )
    return wide(means.reset_index(), ["measure", "data"], "method").sort_values(["measure", "data"])


def latent_blocks():
    rows = read("manet_designs", "differences").query("measure == 'ari' and weights == 'equal'")
    return wide(rows.query("baseline == 'latent_blocks'"), "n_events", "n_actors")


def uneven_degrees():
    measures = "ari_individuals", "n_blocks_individuals", "degree_corrected"
    rows = read("uneven_degrees").query("method != 'independent_sbm'")
    rows = rows[rows["measure"].isin(measures)]
    rows = rows.query("method == 'multilevel_evidence' or measure != 'degree_corrected'")
    return wide(rows, ["measure", "method"], "degree_spread", digits=2, scale=1)


def link_prediction():
    rows = read("link_prediction", "differences").query("unobserved in (0.1, 0.3, 0.5, 0.7, 0.9)")
    return wide(rows, "epsilon", "unobserved", digits=3, scale=1)


def block_intervals():
    rows = read("block_intervals").query("measure.str.startswith('coverage')")
    parameter = rows["measure"].str.extract(r"coverage_(?P<parameter>\D+)_")["parameter"]
    spread = (100 * rows["estimate"]).groupby(parameter).agg(["count", "mean", "min", "max"])
    return spread.round(1).reset_index()


def peers():
    parts = []
    for factor in "epsilon", "delta":
        study = f"peers_{factor}"
        gaps = (
            read(study, "differences")
            .query("baseline == 'peer_mlvsbm'")
            .assign(method="difference")
        )
        rows = pd.concat([read(study).query("method in ('multilevel', 'peer_mlvsbm')"), gaps])
        symbol = {"epsilon": "ε", "delta": "δ"}[factor]
        rows["at"] = rows[factor].map(lambda level, symbol=symbol: f"{symbol} = {level:.2g}")
        parts.append(rows.query("measure == 'ari_individuals'"))
    return wide(pd.concat(parts), "at", "method", digits=2, scale=1)


def markdown(table):
    return table.to_markdown(index=False, tablefmt="github", disable_numparse=True)


def fill(match):
    try:
        return f"<!-- {match[1]} -->\n{markdown(globals()[match[1]]())}\n<!-- end -->"
    except FileNotFoundError as error:
        print(f"Kept the table {match[1]}: there is no {error.filename}.")
        return match[0]


for page in DOCS / "reproduction.md", DOCS / "extended-studies.md", DOCS / "peers.md":
    text = re.sub(r"<!-- (\w+) -->\n.*?<!-- end -->", fill, page.read_text("utf-8"), flags=re.S)
    page.write_text(text, "utf-8")
    for study, figure in re.findall(r"figures/(\w+)-(\w+)\.png", text):
        if (source := RESULTS / study / "figures" / f"{figure}.png").exists():
            image = Image.open(source).convert("RGB").quantize(128)
            image.save(DOCS / "figures" / f"{study}-{figure}.png", optimize=True)
