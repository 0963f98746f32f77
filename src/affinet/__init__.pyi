from .errors import InputError as InputError
from .inputs.edges import Network as Network
from .storage import load as load

__version__: str
from . import manet as manet
from . import plots as plots
from .inputs.files import read_affiliations as read_affiliations
from .inputs.files import read_attendance as read_attendance
from .inputs.files import read_network as read_network
from .manet.fit import fit_manet as fit_manet
from .manet.priors import Priors as Priors
from .manet.result import ManetFit as ManetFit
from .manet.simulate import simulate_manet as simulate_manet
from .multilevel.fit import fit_multilevel as fit_multilevel
from .multilevel.fit import fit_sbm as fit_sbm
from .multilevel.fit import partition_icl as partition_icl
from .multilevel.level import Level as Level
from .multilevel.results import MultilevelFit as MultilevelFit
from .multilevel.results import SBMFit as SBMFit
from .multilevel.simulate import simulate_multilevel as simulate_multilevel
from .multilevel.simulate import simulate_sbm as simulate_sbm
from .study.measures import ari as ari
from .study.measures import mer as mer
