"""Networks like those of the slides' television trade fair, whose own data are not public.

The parameters were read from a figure of the published fit, on the first author's website
(Chabert-Liddell, Donnet and Barbillon). It prints them in whole percents.
"""

import numpy as np
from scipy import sparse

from affinet.blockmodel.ties import draw_ties
from affinet.study.functions import Arrays
from affinet.study.multilevel import LEVELS

SIZES = 128, 109
DIRECTED = True, False
CONNECTIVITY = (
    [[3, 1, 19, 4], [4, 2, 17, 6], [28, 3, 9, 4], [3, 0, 1, 1]],
    [[2, 5, 3], [5, 9, 30], [3, 30, 3]],
)
# A row for each block of organizations.
MEMBERS = [[9, 19, 10, 62], [43, 29, 0, 29], [0, 3, 56, 41]]
# Not printed, but inferred from the figure.
ORGANIZATIONS = [61, 20, 28]


def published_fit(rng: np.random.Generator) -> tuple[Arrays, Arrays]:
    """Data as `two_levels` gives them.

    The fair has few more individuals than organizations, so each organization gets one member,
    and the others join any.
    """
    members, hosts = SIZES
    mixing = np.transpose(MEMBERS) / np.sum(MEMBERS, axis=1)
    upper = rng.choice(len(ORGANIZATIONS), hosts, p=np.divide(ORGANIZATIONS, sum(ORGANIZATIONS)))
    host = np.concatenate([np.arange(hosts), rng.integers(hosts, size=members - hosts)])
    lower = rng.multinomial(1, mixing.T[upper[host]]).argmax(axis=1)
    data: Arrays = {"directed": DIRECTED, "family": "bernoulli"}
    data["affiliation"] = sparse.eye_array(hosts, dtype=bool, format="csr")[host]
    truth: Arrays = {"mixing": mixing}
    levels = zip(LEVELS, (lower, upper), CONNECTIVITY, DIRECTED, strict=True)
    for level, drawn, percents, directed in levels:
        connectivity = np.divide(percents, 100)
        data[level] = draw_ties(drawn, connectivity, directed, "bernoulli", rng).astype(np.float32)
        truth |= {f"blocks_{level}": drawn, f"connectivity_{level}": connectivity}
    return data, truth
