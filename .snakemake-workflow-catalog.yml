usage:
  mandatory-flags:
    desc: Install affinet with its workflow extra beside Snakemake. No flags are needed.
    flags:
  software-stack-deployment:
    conda: true
    apptainer: false
    apptainer+conda: false
  report: true
