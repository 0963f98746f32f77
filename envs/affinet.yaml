# What the jobs need under `--sdm conda`. affinet itself comes from src/, beside the workflow.
channels:
  - conda-forge
dependencies:
  - python >=3.11,<3.14
  - arviz-stats >=0.7
  - filelock >=3.16
  - formulaic >=1.2.1
  - lazy-loader >=0.4
  - llvmlite >=0.44,<0.51
  - matplotlib-base >=3.9
  - networkx >=3.3
  - numba >=0.61,<0.69
  - numpy >=2.0
  - openpyxl >=3.1
  - pandas >=2.2
  - platformdirs >=4.3
  - psutil >=5.9
  - scipy >=1.14
  - seaborn-base >=0.13.2
  - tabulate >=0.9
  - threadpoolctl >=3.5
  - tqdm >=4.66
  - pip
  # Older builds on conda-forge drop error cells and have no limit on a sheet's size.
  - pip:
      - python-calamine >=0.12
