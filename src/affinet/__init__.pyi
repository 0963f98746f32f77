from .errors import InputError as InputError
from .inputs.edges import Network as Network

__version__: str
