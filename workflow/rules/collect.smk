rule collect:
    input:
        scores=of_each_batch(rules.score.output.scores),
        made=of_each_batch(rules.score.output.receipt),
        clock=clock("collect"),
    output:
        replicates="results/{study}/replicates.csv",
        draws="results/{study}/draws.csv",
        seeds="results/{study}/seeds.csv",
        timings="results/{study}/timings.csv",
        failures="results/{study}/failures.csv",
        warnings="results/{study}/warnings.csv",
        receipt="results/{study}/.receipts/collect",
        provenance=report(
            "results/{study}/provenance.json",
            caption="../report/provenance.rst",
            category="{study}",
            labels={"result": "provenance"},
        ),
    log:
        "results/{study}/logs/collect.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=growing(250),
        runtime=growing(lambda wildcards: study(wildcards).minutes(0.0005, whole_study=True)),
    params:
        stage=stage,
        job=lambda wildcards: study(wildcards).collect_job(),
        views=views,
    shell:
        "rm -rf {params.views:q};"
        " {params.stage} collect {params.job:q} --scores {input.scores:q} --made {input.made:q}"
        " --replicates {output.replicates:q} --draws {output.draws:q} --seeds {output.seeds:q}"
        " --timings {output.timings:q} --failures {output.failures:q} --warnings {output.warnings:q}"
        " --provenance {output.provenance:q} --receipt {output.receipt:q} 2>&1 | tee {log:q}"
