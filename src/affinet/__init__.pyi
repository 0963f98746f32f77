from .data.edges import Network as Network
from .errors import InputError as InputError
from .loading import load as load

__version__: str
from . import manet as manet
from . import plots as plots
from .blockmodel.bipartite import BipartiteFit as BipartiteFit
from .blockmodel.fit import fit_bipartite as fit_bipartite
from .blockmodel.fit import fit_multilevel as fit_multilevel
from .blockmodel.fit import fit_sbm as fit_sbm
from .blockmodel.given_blocks import partition_evidence as partition_evidence
from .blockmodel.given_blocks import partition_icl as partition_icl
from .blockmodel.level import Level as Level
from .blockmodel.multilevel import MultilevelFit as MultilevelFit
from .blockmodel.result import SBMFit as SBMFit
from .blockmodel.simulate import simulate_multilevel as simulate_multilevel
from .blockmodel.simulate import simulate_sbm as simulate_sbm
from .io.files import read_affiliations as read_affiliations
from .io.files import read_attendance as read_attendance
from .io.files import read_bipartite as read_bipartite
from .io.files import read_network as read_network
from .manet.fit import fit_manet as fit_manet
from .manet.priors import Priors as Priors
from .manet.result import ManetFit as ManetFit
from .manet.simulate import simulate_manet as simulate_manet
from .metrics import ari as ari
from .metrics import mer as mer
